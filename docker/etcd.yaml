# For the etcd inside Milvus. By default it keeps every old revision, and stops when it has 2 GB.
auto-compaction-mode: revision
auto-compaction-retention: "1000"
