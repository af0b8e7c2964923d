#include "site/database/connection.hpp"

#include <libpq-fe.h>
#include <poll.h>

#include <array>

#include "model/scan.hpp"
#include "os/clock.hpp"
#include "os/descriptor.hpp"
#include "wrapper/warning.hpp"

namespace jobcard::database {
namespace {

std::string first_line(std::string_view message) { return std::string(trim(take_until(message, '\n'))); }

Error refusal(const PGresult* result) {
  const char* const message = PQresultErrorField(result, PG_DIAG_MESSAGE_PRIMARY);
  const char* const state = PQresultErrorField(result, PG_DIAG_SQLSTATE);
  const bool is_forbidden = state != nullptr && std::string_view(state) == "42501";
  return {"the site's database failed",
          first_line(message != nullptr ? message : PQresultErrorMessage(result)),
          is_forbidden ? "Only its owner can change it, and only a role with CREATEROLE can add roles." : ""};
}

std::vector<Fields> rows_of(const PGresult* result) {
  std::vector<Fields> rows;
  for (int row = 0; row < PQntuples(result); ++row) {
    Fields& fields = rows.emplace_back();
    for (int column = 0; column < PQnfields(result); ++column)
      fields.emplace_back(PQgetvalue(result, row, column));
  }
  return rows;
}

PGconn* connect(const std::string& setting) {
  // The setting is expanded in the place of dbname: it overrides what comes before, and not what follows.
  const std::array<const char*, 5> keys{"connect_timeout", "fallback_application_name", "dbname",
                                        "client_encoding", nullptr};
  const std::array<const char*, 5> values{"10", "jobcard", setting.c_str(), "UTF8", nullptr};
  return PQconnectdbParams(keys.data(), values.data(), 1);
}

}  // namespace

Connection::Connection(const std::string& setting, std::int64_t patience_us)
    : server_(connect(setting), PQfinish), patience_us_(patience_us) {
  if (PQstatus(server_.get()) != CONNECTION_OK) {
    const std::string cause = first_line(PQerrorMessage(server_.get()));
    const bool lacks_role = cause.contains(" role \"") && cause.ends_with("does not exist");
    give_up({"cannot reach the site's database", cause,
             lacks_role ? "A user gets a role when the first of their jobs is loaded."
                        : "Check that its server runs, and the setting 'database'."});
    return;
  }
  PQsetNoticeProcessor(server_.get(), [](void*, const char* notice) { warn(first_line(notice)); }, nullptr);
  ask("SET search_path = jobcard; SET extra_float_digits = 3; SET client_min_messages = warning; SET jit = "
      "off");
}

void Connection::give_up(const Error& error) {
  if (!failure_) failure_ = error;
}

bool Connection::await_result(std::int64_t deadline_us) {
  while (!failure_ && PQisBusy(server_.get()) != 0) {
    if (!wait_until(PQsocket(server_.get()), POLLIN, deadline_us)) {
      give_up({"the site's database gave no answer for " + std::to_string(patience_us_ / second_us) + " s",
               "", "Try again later."});
    } else if (PQconsumeInput(server_.get()) == 0) {
      give_up(
          {"the site's database went away", first_line(PQerrorMessage(server_.get())), "Try again later."});
    }
  }
  return !failure_;
}

std::vector<Fields> Connection::ask(const std::string& sql, const Fields& values) {
  if (failure_) return {};
  std::vector<const char*> pointers;
  for (const std::string& value : values) pointers.push_back(value.empty() ? nullptr : value.c_str());
  const int sent = values.empty()
                       ? PQsendQuery(server_.get(), sql.c_str())
                       : PQsendQueryParams(server_.get(), sql.c_str(), static_cast<int>(values.size()),
                                           nullptr, pointers.data(), nullptr, nullptr, 0);
  if (sent == 0) give_up({"the site's database failed", first_line(PQerrorMessage(server_.get()))});
  std::vector<Fields> rows;
  for (const std::int64_t deadline_us = monotonic_us() + patience_us_; await_result(deadline_us);) {
    const std::unique_ptr<PGresult, void (*)(PGresult*)> result(PQgetResult(server_.get()), PQclear);
    if (!result) return rows;
    const ExecStatusType status = PQresultStatus(result.get());
    if (status != PGRES_COMMAND_OK && status != PGRES_TUPLES_OK) give_up(refusal(result.get()));
    rows = rows_of(result.get());
  }
  return {};
}

std::string Connection::ask_one(const std::string& sql, const Fields& values) {
  const std::vector<Fields> rows = ask(sql, values);
  return rows.empty() ? "" : rows.front().at(0);
}

std::string Bound::operator()(std::string value) {
  values.push_back(std::move(value));
  return "$" + std::to_string(values.size());
}

std::string Bound::all(const Fields& more) {
  std::string places;
  for (const std::string& value : more) places += (places.empty() ? "" : ", ") + (*this)(value);
  return places;
}

}  // namespace jobcard::database
