-- Approvers for each project, who asked, and what the web app needs to make a repeated form harmless.

-- A JSON array of people. Null is everyone in the workspace.
ALTER TABLE dp_projects ADD COLUMN approvers TEXT;

-- agent is the name that the client gave itself.
ALTER TABLE dp_requests ADD COLUMN key_id TEXT COLLATE "C";
ALTER TABLE dp_requests ADD COLUMN agent TEXT;
CREATE INDEX dp_requests_soonest ON dp_requests (workspace_id, expires_at, id)
    WHERE status = 'pending' AND expires_at IS NOT NULL;

-- What a session's next page confirms.
ALTER TABLE dp_tokens ADD COLUMN notice TEXT;

-- Forms that have been acted on.
CREATE TABLE dp_submissions (
    hash TEXT COLLATE "C" PRIMARY KEY,
    expires_at BIGINT NOT NULL
);

-- In pending requests, the approvals of people who have left lapse, and the others get their comments,
-- which only the audit trail had, as "via web: comment".
WITH comments AS MATERIALIZED (
    SELECT request_id, ROW_NUMBER() OVER (PARTITION BY request_id ORDER BY id) AS place,
        CASE WHEN strpos(detail, ': ') > 0 THEN substr(detail, strpos(detail, ': ') + 2) END AS comment
    FROM dp_events WHERE action = 'approval_counted'
)
UPDATE dp_requests r SET approvals = (
    SELECT COALESCE(jsonb_agg(jsonb_set_lax(a.value, '{by,text}', to_jsonb(c.comment)) ORDER BY a.place), '[]')::text
    FROM jsonb_array_elements(r.approvals::jsonb) WITH ORDINALITY a (value, place)
    JOIN dp_memberships m ON m.workspace_id = r.workspace_id AND m.person_id = a.value ->> 'person'
    LEFT JOIN comments c ON c.request_id = r.id AND c.place = a.place
) WHERE status = 'pending' AND approvals <> '[]';
