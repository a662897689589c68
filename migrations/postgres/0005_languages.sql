-- Languages, events and errors as data, and the tokens of ntfy's buttons.

-- A chat's language is that of the account or the browser that it was linked from.
ALTER TABLE dp_people ADD COLUMN language TEXT;
ALTER TABLE dp_workspaces ADD COLUMN language TEXT;
ALTER TABLE dp_chats ADD COLUMN language TEXT;

-- Each is the data of the English text beside it, to be worded in its reader's language. Null is that text itself.
ALTER TABLE dp_events ADD COLUMN phrase TEXT;
ALTER TABLE dp_outbox ADD COLUMN error_phrase TEXT;
ALTER TABLE dp_chats ADD COLUMN disabled_phrase TEXT;
ALTER TABLE dp_webhooks ADD COLUMN disabled_phrase TEXT;
ALTER TABLE dp_leases ADD COLUMN trouble_phrase TEXT;

CREATE TABLE dp_used_tokens (
    request_id TEXT COLLATE "C" NOT NULL REFERENCES dp_requests (id) ON DELETE CASCADE,
    chat_id TEXT NOT NULL,
    hash TEXT NOT NULL,
    PRIMARY KEY (request_id, chat_id, hash)
);
