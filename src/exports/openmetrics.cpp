#include <array>
#include <tuple>

#include "exports/formats.hpp"
#include "exports/metric_names.hpp"
#include "exports/output.hpp"
#include "exports/sorter.hpp"

namespace jobcard {
namespace {

/// Three places for each column, one for each aspect. The scopes' texts follow.
constexpr std::size_t aspects = 3;

/// A family's series must stand together, and a series' samples too, in time order.
struct Point {
  std::uint64_t family_and_file;
  std::uint64_t entity_and_hash;  ///< The entity is there only for a tidy order.
  std::int64_t unix_us;
  std::int64_t stored;
  std::uint64_t labels_offset_and_size;

  static constexpr int file_bits = 32;
  static constexpr int hash_bits = 40;
  static constexpr int size_bits = 22;

  [[nodiscard]] auto series() const { return std::pair{family_and_file, entity_and_hash}; }
  bool operator<(const Point& other) const {
    return std::tie(family_and_file, entity_and_hash, unix_us) <
           std::tie(other.family_and_file, other.entity_and_hash, other.unix_us);
  }
};

class Exposition {
 public:
  Exposition(const JobSummary& summary, WholeFile& file) : summary_(summary), file_(file) {}

  bool add(const Row& row) {
    if (std::exchange(file_at_, row.file) != row.file)
      of_file_ = labels_of_file(summary_, summary_.files[row.file]);
    std::string labels = of_file_;
    add_entity_labels(labels, row.entity);
    entity_labels_.take(labels, labels_);
    for (const auto& [column, stored, least, most] : row.values) {
      const std::array figures{stored, least, most};
      for (std::size_t at = 0; at < (column->over_time == Reduce::level ? aspects : 1); ++at) {
        const std::size_t family = aspects * column->position + at;
        if (families_[family].name.empty()) families_[family] = family_of(*column, static_cast<Aspect>(at));
        add_point(family, row, entity_labels_, figures[at]);
      }
    }
    add_info_labels(labels, summary_, row);
    if (labels.size() > entity_labels_.text.size()) {
      info_labels_.take(labels, labels_);
      const std::size_t family = aspects * series_columns().size() + static_cast<std::size_t>(row.scope);
      if (families_[family].name.empty()) families_[family] = info_family_of(row.scope_name);
      add_point(family, row, info_labels_, 1);
    }
    return !failure();
  }

  Failure finish(bool shows_progress) {
    if (failure()) return failure();
    Percentage progress("Writing", shows_progress);
    std::optional<Point> last;
    double done = 0;
    points_.drain([&](const Point& point) {
      const bool same_series = last && last->series() == point.series();
      // Prometheus keeps milliseconds, and refuses two values in one.
      if (last && (!same_series || point.unix_us / millisecond_us != last->unix_us / millisecond_us))
        write(*last);
      if (!same_series) begin_series(point);
      last = point;
      progress.reach(++done, points_.size());
      return !failure();
    });
    if (last) write(*last);
    if (failure()) return failure();
    file_.write(text_ + "# EOF\n");
    return file_.finish();
  }

 private:
  /// The labels of the row before, which the next one mostly has too.
  struct StoredLabels {
    std::string text;
    std::uint64_t hash = 0;
    std::uint64_t offset_and_size = 0;

    void take(const std::string& labels, Scratch& scratch) {
      if (labels == text) return;
      text = labels;
      hash = std::hash<std::string>{}(text) >> (64 - Point::hash_bits);
      offset_and_size = scratch.append(text) << Point::size_bits | text.size();
    }
  };

  [[nodiscard]] const Failure& failure() const {
    if (points_.failure()) return points_.failure();
    return labels_.failure() ? labels_.failure() : file_.failure();
  }

  void add_point(std::size_t family, const Row& row, const StoredLabels& labels, std::int64_t stored) {
    const auto entity = static_cast<std::uint64_t>(row.entity.serial.value_or(row.entity.cpu.value_or(0)));
    points_.add({family << Point::file_bits | row.file, entity << Point::hash_bits | labels.hash,
                 row.unix_us.value_or(row.time_us), stored, labels.offset_and_size});
  }

  void begin_series(const Point& point) {
    const MetricFamily& family = families_[point.family_and_file >> Point::file_bits];
    if (std::exchange(family_, &family) != &family) {
      text_.append("# TYPE ").append(family.name).append(" ").append(family.type) += '\n';
      if (!family.unit.empty())
        text_.append("# UNIT ").append(family.name).append(" ").append(family.unit) += '\n';
      text_.append("# HELP ").append(family.name).append(" ").append(family.help) += '\n';
    }
    std::string labels(point.labels_offset_and_size % (std::uint64_t{1} << Point::size_bits), '\0');
    labels_.read(point.labels_offset_and_size >> Point::size_bits, labels);
    series_ = family.sample_name + '{' + labels + "} ";
  }

  void write(const Point& point) {
    text_ += series_;
    const std::int64_t largest = INT64_MAX / family_->factor;
    append_scaled(text_, std::clamp(point.stored, -largest, largest) * family_->factor,
                  family_->stored_per_unit);
    text_ += ' ';
    // Prometheus multiplies a float by 1000 and cuts it off. From the middle of a millisecond, that cannot
    // land in the one before.
    append_scaled(text_, point.unix_us / millisecond_us * millisecond_us + millisecond_us / 2, second_us);
    text_ += '\n';
    write_if_full(file_, text_);
  }

  const JobSummary& summary_;
  WholeFile& file_;
  std::vector<MetricFamily> families_{aspects * series_columns().size() + UINT8_MAX};
  Sorter<Point> points_;
  Scratch labels_;  ///< Not in memory, since a job may have millions of processes.
  std::size_t file_at_ = SIZE_MAX;
  std::string of_file_;
  StoredLabels entity_labels_;
  StoredLabels info_labels_;
  const MetricFamily* family_ = nullptr;
  std::string series_;
  std::string text_;
};

}  // namespace

Failure write_openmetrics(const JobSummary& summary, WholeFile& file, bool shows_progress) {
  Exposition exposition(summary, file);
  const Failure failure =
      read_rows(summary, shows_progress, [&](const Row& row) { return exposition.add(row); });
  return failure ? failure : exposition.finish(shows_progress);
}

}  // namespace jobcard
