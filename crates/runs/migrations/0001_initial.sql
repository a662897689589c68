-- For SQLite and PostgreSQL alike. Times are Unix milliseconds, and amounts are billionths of a dollar.

-- Each process writes only its own rows, and writes them whole, so a write can safely be repeated.
-- `reserved` is for calls under way, and `leased` for calls that may start without a write.
CREATE TABLE runs_spending (
    day TEXT NOT NULL,
    process TEXT NOT NULL,
    caller_id TEXT NOT NULL,
    domain TEXT NOT NULL,
    model TEXT NOT NULL,
    caller TEXT NOT NULL,
    spent BIGINT NOT NULL,
    reserved BIGINT NOT NULL,
    leased BIGINT NOT NULL,
    calls BIGINT NOT NULL,
    is_final BIGINT NOT NULL,
    PRIMARY KEY (day, process, caller_id, domain, model)
);
CREATE INDEX runs_spending_unmerged ON runs_spending (day) WHERE is_final = 0;

-- `suspected_at` is when another process, which could write, found this one silent.
CREATE TABLE runs_processes (
    id TEXT PRIMARY KEY,
    seen_at BIGINT NOT NULL,
    suspected_at BIGINT
);

-- An id starts with its time, so the ids are in the order in which the runs began.
CREATE TABLE runs_records (
    id TEXT PRIMARY KEY,
    domain TEXT NOT NULL,
    workflow TEXT NOT NULL,
    caller_id TEXT NOT NULL,
    status TEXT NOT NULL,
    process TEXT NOT NULL,
    is_cancelled BIGINT NOT NULL DEFAULT 0,
    record TEXT NOT NULL
);
CREATE INDEX runs_records_domain ON runs_records (domain, id);
CREATE INDEX runs_records_workflow ON runs_records (workflow, id);
CREATE INDEX runs_records_caller ON runs_records (caller_id, id);
CREATE INDEX runs_records_status ON runs_records (status, id) WHERE status <> 'succeeded';

CREATE TABLE runs_kept (
    caller_id TEXT NOT NULL,
    name TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    value TEXT NOT NULL,
    PRIMARY KEY (caller_id, name)
);
CREATE INDEX runs_kept_expiry ON runs_kept (expires_at);
