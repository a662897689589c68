-- Ids are time-ordered UUIDs, times are Unix milliseconds, flags are 0 or 1, and JSON is text.

CREATE TABLE dp_workspaces (
    id TEXT COLLATE "C" PRIMARY KEY,
    name TEXT NOT NULL UNIQUE,
    retention_days BIGINT,
    created_at BIGINT NOT NULL
);

-- A person without a password answers in chats only.
CREATE TABLE dp_people (
    id TEXT COLLATE "C" PRIMARY KEY,
    name TEXT NOT NULL,
    email TEXT UNIQUE,
    password_hash TEXT,
    created_at BIGINT NOT NULL
);

CREATE TABLE dp_memberships (
    workspace_id TEXT COLLATE "C" NOT NULL REFERENCES dp_workspaces (id),
    person_id TEXT COLLATE "C" NOT NULL REFERENCES dp_people (id),
    role TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, person_id)
);
CREATE INDEX dp_memberships_person ON dp_memberships (person_id);
CREATE UNIQUE INDEX dp_memberships_owner ON dp_memberships (workspace_id) WHERE role = 'owner';

CREATE TABLE dp_projects (
    id TEXT COLLATE "C" PRIMARY KEY,
    workspace_id TEXT COLLATE "C" NOT NULL REFERENCES dp_workspaces (id),
    name TEXT NOT NULL,
    policy TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    archived_at BIGINT,
    UNIQUE (workspace_id, name)
);

CREATE TABLE dp_keys (
    id TEXT COLLATE "C" PRIMARY KEY,
    project_id TEXT COLLATE "C" NOT NULL REFERENCES dp_projects (id),
    hash TEXT NOT NULL UNIQUE,
    prefix TEXT NOT NULL,
    label TEXT,
    scopes TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    last_used_at BIGINT,
    revoked_at BIGINT
);
CREATE INDEX dp_keys_project ON dp_keys (project_id);

-- Sessions, set-up links, invitations and chat link codes.
CREATE TABLE dp_tokens (
    hash TEXT PRIMARY KEY,
    purpose TEXT NOT NULL,
    workspace_id TEXT COLLATE "C" NOT NULL REFERENCES dp_workspaces (id),
    person_id TEXT COLLATE "C" REFERENCES dp_people (id),
    role TEXT,
    issued_by TEXT COLLATE "C" REFERENCES dp_people (id),
    expires_at BIGINT NOT NULL
);

-- person_id is the person of a private chat, and null for a group.
CREATE TABLE dp_chats (
    id TEXT COLLATE "C" PRIMARY KEY,
    workspace_id TEXT COLLATE "C" NOT NULL REFERENCES dp_workspaces (id),
    channel TEXT NOT NULL,
    address TEXT NOT NULL,
    thread TEXT NOT NULL,
    title TEXT NOT NULL,
    person_id TEXT COLLATE "C" REFERENCES dp_people (id),
    disabled_reason TEXT,
    created_at BIGINT NOT NULL,
    unlinked_at BIGINT,
    UNIQUE (channel, address, thread, workspace_id)
);
CREATE INDEX dp_chats_workspace ON dp_chats (workspace_id);

-- Which person a chat account is.
CREATE TABLE dp_identities (
    workspace_id TEXT COLLATE "C" NOT NULL,
    channel TEXT NOT NULL,
    sender TEXT NOT NULL,
    person_id TEXT COLLATE "C" NOT NULL,
    created_at BIGINT NOT NULL,
    PRIMARY KEY (workspace_id, channel, sender),
    FOREIGN KEY (workspace_id, person_id) REFERENCES dp_memberships (workspace_id, person_id) ON DELETE CASCADE
);

CREATE TABLE dp_webhooks (
    id TEXT COLLATE "C" PRIMARY KEY,
    project_id TEXT COLLATE "C" NOT NULL REFERENCES dp_projects (id),
    url TEXT NOT NULL,
    secret TEXT NOT NULL,
    disabled_reason TEXT,
    created_at BIGINT NOT NULL
);
CREATE INDEX dp_webhooks_project ON dp_webhooks (project_id);

-- policy is the project's at the time of asking. search_text is lower-cased by the application, because
-- the two databases fold case differently.
CREATE TABLE dp_requests (
    id TEXT COLLATE "C" PRIMARY KEY,
    workspace_id TEXT COLLATE "C" NOT NULL,
    project_id TEXT COLLATE "C" NOT NULL REFERENCES dp_projects (id),
    external_id TEXT,
    kind TEXT NOT NULL,
    status TEXT NOT NULL,
    created_at BIGINT NOT NULL,
    expires_at BIGINT,
    resolved_at BIGINT,
    remind_at BIGINT,
    escalate_at BIGINT,
    reminders BIGINT NOT NULL DEFAULT 0,
    allow_text BIGINT NOT NULL,
    policy TEXT NOT NULL,
    title TEXT NOT NULL,
    answer TEXT,
    cancel_reason TEXT,
    choices TEXT NOT NULL,
    approvals TEXT NOT NULL DEFAULT '[]',
    metadata TEXT,
    message TEXT,
    search_text TEXT NOT NULL
);
CREATE UNIQUE INDEX dp_requests_external ON dp_requests (project_id, external_id) WHERE external_id IS NOT NULL;
CREATE INDEX dp_requests_project ON dp_requests (project_id, status, id);
CREATE INDEX dp_requests_workspace ON dp_requests (workspace_id, status, id);
CREATE INDEX dp_requests_expiry ON dp_requests (expires_at) WHERE status = 'pending' AND expires_at IS NOT NULL;
CREATE INDEX dp_requests_remind ON dp_requests (remind_at) WHERE remind_at IS NOT NULL;
CREATE INDEX dp_requests_escalate ON dp_requests (escalate_at) WHERE escalate_at IS NOT NULL;

-- A row is deleted when its approval is used.
CREATE TABLE dp_gates (
    project_id TEXT COLLATE "C" NOT NULL REFERENCES dp_projects (id),
    fingerprint TEXT NOT NULL,
    request_id TEXT COLLATE "C" NOT NULL UNIQUE REFERENCES dp_requests (id) ON DELETE CASCADE,
    PRIMARY KEY (project_id, fingerprint)
);

-- destination is a chat or a webhook. code names a request within one chat, in buttons and commands.
CREATE TABLE dp_outbox (
    id TEXT COLLATE "C" PRIMARY KEY,
    request_id TEXT COLLATE "C" NOT NULL REFERENCES dp_requests (id) ON DELETE CASCADE,
    destination TEXT COLLATE "C" NOT NULL,
    channel TEXT NOT NULL,
    purpose TEXT NOT NULL,
    code TEXT,
    message_id TEXT,
    status TEXT NOT NULL,
    attempts BIGINT NOT NULL DEFAULT 0,
    parts_sent BIGINT NOT NULL DEFAULT 0,
    error TEXT,
    due_at BIGINT NOT NULL,
    finished_at BIGINT
);
CREATE INDEX dp_outbox_request ON dp_outbox (request_id);
CREATE INDEX dp_outbox_queued ON dp_outbox (destination, due_at) WHERE status = 'queued';
CREATE INDEX dp_outbox_destination ON dp_outbox (destination, id);
CREATE INDEX dp_outbox_code ON dp_outbox (code) WHERE code IS NOT NULL;

-- The bot's messages, to bind replies to them and to edit them.
CREATE TABLE dp_messages (
    chat_id TEXT COLLATE "C" NOT NULL REFERENCES dp_chats (id),
    message_id TEXT NOT NULL,
    request_id TEXT COLLATE "C" NOT NULL REFERENCES dp_requests (id) ON DELETE CASCADE,
    code TEXT NOT NULL,
    role TEXT NOT NULL,
    PRIMARY KEY (chat_id, message_id)
);
CREATE INDEX dp_messages_request ON dp_messages (request_id);

-- Who polls a bot, and who sends to a destination.
CREATE TABLE dp_leases (
    name TEXT COLLATE "C" PRIMARY KEY,
    holder TEXT NOT NULL,
    expires_at BIGINT NOT NULL,
    trouble TEXT
);

-- The audit trail. Writes are serial, so ids are in commit order and it is also the change feed.
CREATE TABLE dp_events (
    id BIGINT GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
    workspace_id TEXT COLLATE "C" NOT NULL,
    request_id TEXT COLLATE "C" REFERENCES dp_requests (id) ON DELETE CASCADE,
    action TEXT NOT NULL,
    actor TEXT NOT NULL,
    detail TEXT,
    created_at BIGINT NOT NULL
);
CREATE INDEX dp_events_request ON dp_events (request_id) WHERE request_id IS NOT NULL;
CREATE INDEX dp_events_admin ON dp_events (workspace_id, id) WHERE request_id IS NULL;
