-- Queues that take turns, waits that survive a clock's step back, and keys that expire.

-- A destination has a queue for each project and lane; a lower lane goes first. wait_ms is how long after its
-- last attempt a job was due.
ALTER TABLE dp_outbox ADD COLUMN project_id TEXT NOT NULL DEFAULT '';
ALTER TABLE dp_outbox ADD COLUMN lane INTEGER NOT NULL DEFAULT 5;
ALTER TABLE dp_outbox ADD COLUMN wait_ms INTEGER NOT NULL DEFAULT 0;
DROP INDEX dp_outbox_queued;
UPDATE dp_outbox SET
    project_id = r.project_id,
    lane = CASE WHEN purpose = 'refresh' THEN 3 WHEN purpose = 'remind' THEN 4
        WHEN purpose = 'deliver' AND r.kind <> 'notification' THEN 2 ELSE 5 END,
    wait_ms = CASE WHEN attempts > 0 THEN 108000000 ELSE 0 END
FROM dp_requests r WHERE r.id = request_id AND (dp_outbox.status <> 'sent' OR r.status = 'pending');
CREATE INDEX dp_outbox_queues ON dp_outbox (destination, project_id, lane, due_at, id) WHERE status = 'queued';

-- term_ms is how long the lease was taken for. failures counts a channel's failed sends since its last good one.
ALTER TABLE dp_leases ADD COLUMN term_ms INTEGER NOT NULL DEFAULT 86400000;
ALTER TABLE dp_leases ADD COLUMN failures INTEGER NOT NULL DEFAULT 0;

ALTER TABLE dp_keys ADD COLUMN expires_at INTEGER;
