#pragma once

#include "sources/task_files.hpp"

namespace jobcard {

/// For ProcessRecord and JobRecord, which have the same I/O members.
template <class Record>
void store_io(Record& record, const IoCounts& io) {
  record.read_bytes = io.read_bytes;
  record.written_bytes = io.written_bytes;
  record.read_calls = io.read_calls;
  record.write_calls = io.write_calls;
  record.storage_read_bytes = io.storage_read_bytes;
  record.storage_written_bytes = io.storage_written_bytes;
}

}  // namespace jobcard
