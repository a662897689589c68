-- Attachments, fields, addressees, topics, and the events of a webhook.

-- details is the rest of the question, and never changes. addressees are those who alone may answer for now;
-- edits are the values that people have changed.
ALTER TABLE dp_requests ADD COLUMN details TEXT;
ALTER TABLE dp_requests ADD COLUMN addressees TEXT;
ALTER TABLE dp_requests ADD COLUMN edits TEXT;

-- A file has no sha256 while it is being written or deleted. At sweep_at it is deleted, unless a request has it.
CREATE TABLE dp_files (
    id TEXT PRIMARY KEY,
    project_id TEXT NOT NULL REFERENCES dp_projects (id),
    name TEXT NOT NULL,
    media_type TEXT NOT NULL,
    viewer TEXT NOT NULL,
    size INTEGER NOT NULL DEFAULT 0,
    sha256 TEXT,
    sweep_at INTEGER
);
CREATE INDEX dp_files_content ON dp_files (project_id, sha256);
CREATE INDEX dp_files_sweep ON dp_files (sweep_at) WHERE sweep_at IS NOT NULL;
ALTER TABLE dp_projects ADD COLUMN file_bytes INTEGER NOT NULL DEFAULT 0;

CREATE TABLE dp_file_chunks (
    file_id TEXT NOT NULL REFERENCES dp_files (id),
    number INTEGER NOT NULL,
    size INTEGER NOT NULL,
    data BLOB NOT NULL,
    PRIMARY KEY (file_id, number)
);

CREATE TABLE dp_attachments (
    request_id TEXT NOT NULL REFERENCES dp_requests (id) ON DELETE CASCADE,
    number INTEGER NOT NULL,
    file_id TEXT NOT NULL REFERENCES dp_files (id),
    PRIMARY KEY (request_id, number)
);
CREATE INDEX dp_attachments_file ON dp_attachments (file_id);

-- The message that stands for a topic in a chat.
CREATE TABLE dp_topics (
    chat_id TEXT NOT NULL REFERENCES dp_chats (id),
    project_id TEXT NOT NULL,
    topic TEXT NOT NULL,
    message_id TEXT NOT NULL,
    request_id TEXT NOT NULL REFERENCES dp_requests (id) ON DELETE CASCADE,
    PRIMARY KEY (chat_id, project_id, topic)
);
CREATE INDEX dp_topics_request ON dp_topics (request_id);

-- Null events are answered, expired and cancelled; a job's null event is its request's outcome. files says which
-- of a request's files have reached the chat.
ALTER TABLE dp_webhooks ADD COLUMN events TEXT;
ALTER TABLE dp_outbox ADD COLUMN event TEXT;
ALTER TABLE dp_outbox ADD COLUMN files TEXT;
ALTER TABLE dp_outbox ADD COLUMN topic TEXT;
