-- Approvers for each project, who asked, and what the web app needs to make a repeated form harmless.

-- A JSON array of people. Null is everyone in the workspace.
ALTER TABLE dp_projects ADD COLUMN approvers TEXT;

-- agent is the name that the client gave itself.
ALTER TABLE dp_requests ADD COLUMN key_id TEXT;
ALTER TABLE dp_requests ADD COLUMN agent TEXT;
CREATE INDEX dp_requests_soonest ON dp_requests (workspace_id, expires_at, id)
    WHERE status = 'pending' AND expires_at IS NOT NULL;

-- What a session's next page confirms.
ALTER TABLE dp_tokens ADD COLUMN notice TEXT;

-- Forms that have been acted on.
CREATE TABLE dp_submissions (
    hash TEXT PRIMARY KEY,
    expires_at INTEGER NOT NULL
) STRICT;

-- In pending requests, the approvals of people who have left lapse, and the others get their comments,
-- which only the audit trail had, as "via web: comment".
WITH comments AS MATERIALIZED (
    SELECT request_id, ROW_NUMBER() OVER (PARTITION BY request_id ORDER BY id) - 1 AS place,
        CASE WHEN instr(detail, ': ') > 0 THEN substr(detail, instr(detail, ': ') + 2) END AS comment
    FROM dp_events WHERE action = 'approval_counted'
)
UPDATE dp_requests SET approvals = (
    SELECT json_group_array(json_set(a.value, '$.by.text', c.comment) ORDER BY a.key)
    FROM json_each(dp_requests.approvals) a
    JOIN dp_memberships m ON m.workspace_id = dp_requests.workspace_id AND m.person_id = a.value ->> 'person'
    LEFT JOIN comments c ON c.request_id = dp_requests.id AND c.place = a.key
) WHERE status = 'pending' AND approvals <> '[]';
