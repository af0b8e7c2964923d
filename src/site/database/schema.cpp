#include "site/database/schema.hpp"

#include <array>

#include "model/scan.hpp"

namespace jobcard::database {
namespace {

/// Each takes the schema one version on. One that has been released never changes.
constexpr std::array migrations{R"(
CREATE SCHEMA jobcard;
CREATE TABLE version (version int NOT NULL, created timestamptz NOT NULL DEFAULT now());
INSERT INTO version VALUES (0);

CREATE TABLE cursors (cluster text PRIMARY KEY, last_ended timestamptz NOT NULL);

-- Text that is searched sorts by its bytes, so that a pattern's start is a range in the index.
CREATE TABLE jobs (
  job bigint GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  cluster text COLLATE "C" NOT NULL, raw_id bigint NOT NULL, submitted timestamptz NOT NULL,
  job_id text COLLATE "C" NOT NULL, owner text COLLATE "C", account text COLLATE "C",
  partition text, name text, state text, exit_code bigint,
  started timestamptz NOT NULL, ended timestamptz NOT NULL,
  limit_us bigint, nodes bigint, cpus bigint, gpus bigint, memory_bytes bigint,
  recorded boolean NOT NULL, elapsed_s float8, cpu_s float8, memory_peak_bytes bigint,
  core_hours float8 GENERATED ALWAYS AS (cpus * elapsed_s / 3600) STORED, unused_core_hours float8,
  gpu_hours float8 GENERATED ALWAYS AS (gpus * elapsed_s / 3600) STORED,
  watched_gpu_hours float8, unused_gpu_hours float8,
  energy_joules float8, energy_source text, energy_scope text, energy_is_estimate boolean NOT NULL,
  problem text, due timestamptz DEFAULT now(), tries int NOT NULL DEFAULT 0,
  UNIQUE (cluster, raw_id, submitted));
CREATE INDEX ON jobs (ended);
CREATE INDEX ON jobs (owner, ended);
CREATE INDEX ON jobs (account, ended);
CREATE INDEX ON jobs (cluster, ended);
CREATE INDEX ON jobs (cluster, job) WHERE due IS NOT NULL;

CREATE TABLE steps (
  job bigint NOT NULL REFERENCES jobs ON DELETE CASCADE, owner text COLLATE "C",
  step text, name text, state text, cpus bigint, elapsed_s float8, cpu_s float8, memory_peak_bytes bigint);
CREATE INDEX ON steps (job);
CREATE INDEX ON steps (owner);

-- It repeats what acct filters on, so that one index both finds the rows and orders them.
CREATE TABLE acct_rows (
  job bigint NOT NULL REFERENCES jobs ON DELETE CASCADE, place int NOT NULL,
  cluster text COLLATE "C" NOT NULL, job_id text COLLATE "C" NOT NULL,
  family text COLLATE "C" GENERATED ALWAYS AS (substring(job_id FROM '^[0-9]+')) STORED,
  owner text COLLATE "C", account text COLLATE "C", started timestamptz NOT NULL, ended timestamptz NOT NULL,
  step text, application text COLLATE "C", has_probe boolean NOT NULL, nodes bigint, start_unix_us bigint,
  elapsed_s float8, io_bytes_per_s float8, mpi_percent float8,
  energy_joules float8, energy_source text, energy_scope text, energy_is_estimate boolean NOT NULL,
  clock_ghz float8, base_clock_ghz float8, uncore_clock_ghz float8, node_power_w float8, node_joules float8,
  memory_gb_per_s float8, memory_bytes_per_instruction float8, cycles_per_instruction float8,
  gflops_per_w float8, all_gpu_power_w float8, used_gpu_power_w float8, gpu_clock_ghz float8,
  gpu_percent float8, gpu_memory_activity_percent float8, iteration_s float8,
  PRIMARY KEY (job, place));
CREATE INDEX ON acct_rows (started);
CREATE INDEX ON acct_rows (owner, started);
CREATE INDEX ON acct_rows (account, started);
CREATE INDEX ON acct_rows (cluster, started);
CREATE INDEX ON acct_rows (application, started);
CREATE INDEX ON acct_rows (job_id);
CREATE INDEX ON acct_rows (family);

GRANT USAGE ON SCHEMA jobcard TO PUBLIC;
GRANT SELECT ON version, jobs, steps, acct_rows TO PUBLIC;

-- Support has a policy of its own: an OR within one policy would keep every user from the owner's index.
DO $$ DECLARE guarded text; BEGIN
  FOREACH guarded IN ARRAY '{jobs,steps,acct_rows}'::text[] LOOP
    EXECUTE format('ALTER TABLE %I ENABLE ROW LEVEL SECURITY', guarded);
    EXECUTE format('CREATE POLICY own ON %I FOR SELECT USING (owner = current_user::text)', guarded);
    EXECUTE format('CREATE POLICY support ON %I FOR SELECT TO CURRENT_USER USING (true)', guarded);
  END LOOP;
END $$;

-- A role's name cannot be a bound parameter of CREATE ROLE, but it can be one of these.
CREATE PROCEDURE name_support(wanted text) LANGUAGE plpgsql AS $$ DECLARE guarded text; BEGIN
  IF NOT EXISTS (SELECT FROM pg_roles WHERE rolname = wanted) THEN
    EXECUTE format('CREATE ROLE %I', wanted);
  END IF;
  FOREACH guarded IN ARRAY '{jobs,steps,acct_rows}'::text[] LOOP
    EXECUTE format('ALTER POLICY support ON jobcard.%I TO %I', guarded, wanted);
  END LOOP;
END $$;

CREATE PROCEDURE admit(wanted text) LANGUAGE plpgsql AS $$ BEGIN
  IF wanted::name::text = wanted AND NOT EXISTS (SELECT FROM pg_roles WHERE rolname = wanted::name)
      AND (SELECT rolcreaterole OR rolsuper FROM pg_roles WHERE rolname = current_user) THEN
    EXECUTE format('CREATE ROLE %I LOGIN CONNECTION LIMIT 8', wanted);
  END IF;
EXCEPTION WHEN reserved_name OR duplicate_object OR unique_violation THEN
  RAISE WARNING 'no role was made for %: %', wanted, SQLERRM;
END $$;
REVOKE ALL ON PROCEDURE name_support, admit FROM PUBLIC;
)"};

constexpr std::int64_t own_version = std::ssize(migrations);

/// 0 without tables. A newer one makes the connection fail.
std::int64_t read_version(Connection& database) {
  if (database.ask_one("SELECT to_regclass('jobcard.version')").empty()) return 0;
  const std::int64_t version = parse_integer(database.ask_one("SELECT version FROM version")).value_or(0);
  if (version > own_version) {
    database.give_up({"the site's database is of a newer jobcard",
                      "its tables have version " + std::to_string(version) + ", and this one knows up to " +
                          std::to_string(own_version),
                      "Use the jobcard that set it up, or a later one."});
  }
  return std::max<std::int64_t>(version, 0);
}

}  // namespace

std::string migrate(Connection& database, const std::string& support_role) {
  if (const std::string encoding = database.ask_one("SHOW server_encoding"); encoding != "UTF8") {
    database.give_up({"the site's database cannot hold every job's name", "its encoding is " + encoding,
                      "Make it with 'createdb --encoding=UTF8 --template=template0'."});
  }
  // Readers queue up behind a waiting lock.
  database.ask("BEGIN; SET LOCAL lock_timeout = '30s'");
  for (std::int64_t version = read_version(database); version < own_version; ++version) {
    database.ask(migrations.at(static_cast<std::size_t>(version)));
    database.ask("UPDATE version SET version = $1", {std::to_string(version + 1)});
  }
  if (!support_role.empty()) database.ask("CALL name_support($1)", {support_role});
  const std::string seeing = database.ask_one(
      "SELECT array_to_string(roles, ', ') FROM pg_policies"
      " WHERE (schemaname, tablename, policyname) = ('jobcard', 'jobs', 'support')");
  database.ask("COMMIT");
  return "The tables have version " + std::to_string(own_version) + ". The role " + stored_text(seeing) +
         " and its members see all jobs.\n";
}

void require_schema(Connection& database) {
  if (const std::int64_t version = read_version(database); version < own_version) {
    database.give_up({"the site's database is not ready",
                      version == 0 ? "it has no tables of jobcard's" : "its tables are of an older jobcard",
                      "An administrator must run 'jobcard database init'."});
  }
}

}  // namespace jobcard::database
