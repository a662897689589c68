### DecisionPing's messages. Agents and the command line read them too, always in English.
###
### The audit trail and deliveries store the ids and the arguments of their messages, so those are never renamed or
### removed. Text between backticks is a command or a setting, and is the same in every language.

## Words that other messages take as arguments

role =
    { $role ->
       *[other] { $role }
    }
# A translation words each of: request, attachment, bot, channel, chat, choice, delivery, key, person, project, webhook, workspace.
no-such = There is no such { $thing }.
# The name of a box in a form. A translation also words: name, email, text, address, since, until.
field-name =
    { $field ->
        [search] The search
        [who] Who
        [comments] your comments together
       *[other] { $field }
    }
size-bytes =
    { $count ->
        [one] { $count } byte
       *[other] { $count } bytes
    }
size-kilobytes = { $whole }.{ $tenths } KB
size-megabytes = { $whole }.{ $tenths } MB
# Parts of a delay, as after "every" and "after".
hours =
    { $count ->
        [one] { $count } hour
       *[other] { $count } hours
    }
minutes =
    { $count ->
        [one] { $count } minute
       *[other] { $count } minutes
    }
seconds =
    { $count ->
        [one] { $count } second
       *[other] { $count } seconds
    }
outcome =
    { $outcome ->
        [approved] Approved
        [rejected] Rejected
        [answered] Answered
        [expired] Expired
        [cancelled] Cancelled
        [notified] Notified
        [pending] Pending
       *[other] { $outcome }
    }
# A translation words each of: queued, sent, failed, skipped.
delivery-status =
    { $status ->
       *[other] { $status }
    }

## Why something was refused

# The cause is in English.
database-trouble = { $cause }
too-long = { $field }: must have at most { $limit } characters, not { $length }
has-nul = { $field }: must not contain NUL characters
must-not-be-empty = { $field }: must not be empty
name-has-lines = name: must be one line
name-is-invisible = name: must have a character that can be seen
not-an-email = email: must be an e-mail address
not-a-day = { $name }: must be a day or a time, like 2026-01-31 or 2026-01-31T09:00:00Z
needs-role = This needs the role { $needed }, and yours is { $own }.
outranked = An { $own } cannot do this to an { $role }.
owner-stays = The owner stays the owner until someone else is made it.
now-has-role = { $name } is now an { $role }.
needs-sign-in = { $name } needs a sign-in first.
same-person = Name two different people.
in-other-workspaces = { $name } belongs to other workspaces too, so cannot be given a sign-in from this one.
address-taken = This address is that of { $name }. Unlink that chat first.
cannot-answer-in-groups = Until they link again, { $name } cannot answer in groups on { $channel } either.
test-needs-project = A test message belongs to a project, and you have none.
not-your-chat = Only an admin can do this to a chat that is not your own.
can-sign-in-already = { $name } can sign in already.
owner-needs-setup = The owner gets a sign-in from the set-up link, or from `init`.
member-already = You are in this workspace already, as an { $role }, so the invitation is still unused. Just sign in.
has-sign-in-already = This link gives a sign-in to someone who has none, and you have one here. If you are both, ask an admin to merge the two on the People page.
owner-set-up-already = The owner can sign in already. For a new key use `key create`; for a lost password, `reset-password`.
dead-link = This link has been used, has expired or is not complete. Ask for a new one.
address-in-use = This address cannot be used with this password. If you have an account here, enter its password.
password-too-short = The password must have at least { $min_characters } characters.
password-too-long = The password must be at most { $max_bytes } bytes long, with no NUL.
too-many-sign-ins = Too many people are signing in. Try again shortly.
password-not-checked = The password could not be checked.
wrong-sign-in = The e-mail address or the password is wrong.
too-many-webhooks = A project can have { $max_per_project } webhooks at most.
project-is-archived = The project { $name } is archived.
key-lifetime = A key can be given from a second to 100 years.
now-named = It is now named { $name }.
project-name-taken = A project named { $name } exists already.
changed-meanwhile = Not saved: this was changed while you had the page open. { $change } Check the form, then save again.
name-taken-in-chats = Someone named { $name } already answers here, in chats. If that is the same person, an admin can give them a sign-in on the People page, or with `person invite --person`. If not, use another name.
name-taken = Someone named { $name } is here already. Use another name.
retention-range = Retention must be from 1 to { $max_retention_days } days.
workspace-name-taken = A workspace named { $name } exists already.
anonymous-sender = I cannot tell who you are. Turn off anonymous mode and try again.
account-is-anothers = Your account is already linked to someone else in this workspace.
quorum-range = The quorum must be from 1 to { $max_quorum }.
delay-range = A delay must be from 1 to { $max_expiry_seconds } seconds.
escalation-incomplete = Escalation needs both a delay and at least one chat to escalate to.
escalation-overlaps = A chat that gets requests at once cannot also be one to escalate to.
dead-code = This code is wrong, used or expired. Ask for a new one.
group-is-anothers = This group belongs to another workspace.
group-needs-admin = Only an admin's code can connect a new group. Send yours to me in private.
linked = Linked. You answer as { $name } in the workspace { $workspace }.
bad-webhook-address = The address must be a URL that starts with https:// or http://, with no user name or password.
refused-because = Refused: { $cause }.
no-values = This request has no values.
needs-approve-or-reject = A confirmation is decided by Approve or Reject alone.
needs-agreed-choice = This request takes one of its choices: { $quorum } people must pick the same one, so words alone do not settle it.
needs-choice = This request takes one of its choices.
needs-text = This request takes a written answer.
takes-no-answer = This request takes no answer.
for-others = This question is for { $names }, so you cannot answer it.
for-people-who-left = This question was for people who have left.
not-an-approver = You are not an approver of the project { $project }, so you cannot answer this.
no-such-choice = This request has no such choice.
unknown-reference = I know no such request in this chat.
account-not-linked = Your account is not linked, so you cannot answer. Ask an admin for a link code.
# Slack finds the field at fault by its name at the start of the message.
value-refused = { $field }: { $cause }
value-too-long = must have at most { $max_value } characters
value-has-hidden-characters = must have no hidden characters
value-mismatch = must be { $wanted }, not “{ $given }”
wanted-text = text
wanted-number = a number like 5 or 0.25, of at most 15 digits
# "yes" and "no" are typed, and stay English.
wanted-boolean = yes or no
wanted-option = one of: { $options }

## Where a request stands

for-nobody = For people who may no longer answer
for-people = For { $names }
needs-newer-release = Only a newer mcpd can show all of this and take an answer
approved-by = Approved by { $who }
rejected-by = Rejected by { $who }
chosen-by = Answered by { $who }: { $choice }
answered-by = Answered by { $who }
no-approvals-yet = 0 of { $quorum } approvals
approvals-so-far = { $count } of { $quorum } approvals: { $names }
no-picks-yet = { $quorum } people must pick the same choice
picks-so-far = { $count } of { $quorum } for { $choice }: { $names }
with-key = with the key “{ $name }”
with-revoked-key = with the revoked key “{ $name }”
asked-with-key = Asked { $key }
asked-with-key-by-agent = Asked { $key }, by a client that calls itself “{ $agent }”
asked-by-agent = Asked by a client that calls itself “{ $agent }”
values-are-now = Not approved yet. The values are now:
pick-counted = Your pick is counted.
picked-already = You have picked this already.
approval-counted = Your approval is counted.
approved-already = You have approved already.
settled-already = This request is already settled.
notification-takes-no-answer = A notification takes no answer.
value-needed = (needs a value)
value-empty = (empty)
value-changed = { $now } (changed from { $default })
value-line = { $field }: { $value }
unknown-field = This request has no field “{ $field }”. It has: { $known }.
no-fields = none
read-and-approve-again = Read them, then approve again
give-each-value = To approve, give each of these
values-changed-unseen = Not approved: the values have been changed. { $advice }. { $now }
value-missing = { $field }: needs a value before this can be approved

## A project's rules

rule-unlinked-chat = { $title } (unlinked)
rule-everyone = Everyone in the workspace may answer.
rule-nobody = Nobody may answer.
rule-only = Only { $names } may answer.
rule-one-decides = One person decides.
rule-quorum-for-all = { $quorum } people must approve, or pick the same choice.
rule-quorum = { $quorum } people must approve, but one person decides a choice.
rule-every-chat = Requests go to every linked chat.
rule-groups-and-approvers = Requests go to every group, and to the approvers' own chats.
rule-chats = Requests go to { $chats }.
rule-no-reminders = No reminders.
rule-reminders = A reminder every { $delay }.
rule-no-escalation = No escalation.
rule-escalation = After { $delay }, a request also goes to { $chats }.
warning-no-approvers = Nobody may answer: all of the project's approvers have left.
warning-too-few = Only { $people } may answer, too few for this quorum of { $quorum }: nothing can be approved.
warning-no-chat = Requests reach no chat: they go only to { $chats }.
warning-no-first-chat = Requests reach no chat at first: each linked chat belongs to someone who may not answer, or is kept for escalation.
warning-no-escalation = Escalation reaches nobody: it goes only to { $chats }.
warning-outsider = { $chat } gets requests, but its person is not an approver and cannot answer them.
approver-has-left = One of these approvers is no longer in the workspace.
warning-in-project = Project { $project }: { $warning }
now-says = It now says: { $change }
kept-for-ever = Settled requests are kept for ever.
kept-for-days =
    { $days ->
        [one] Settled requests are kept for { $days } day.
       *[other] Settled requests are kept for { $days } days.
    }

## The audit trail. An event is its action, and then one of these details

action =
    { $action ->
        [asked] Asked
        [notified] Notified
        [delivered] Delivered
        [delivery_failed] Delivery failed
        [reminded] Reminded
        [escalated] Escalated
        [approval_counted] Approval counted
        [approval_lapsed] Approval lapsed
        [values_changed] Values changed
        [answered] Answered
        [expired] Expired
        [cancelled] Cancelled
        [gate_granted] Gate granted
        [workspace_created] Workspace created
        [retention_set] Retention set
        [history_pruned] History pruned
        [project_created] Project created
        [project_renamed] Project renamed
        [project_archived] Project archived
        [project_restored] Project restored
        [policy_set] Policy set
        [key_created] Key created
        [key_revoked] Key revoked
        [person_invited] Person invited
        [invitations_revoked] Invitations revoked
        [person_added] Person added
        [person_removed] Person removed
        [person_renamed] Person renamed
        [people_merged] People merged
        [role_set] Role set
        [password_set] Password set
        [link_code_issued] Link code issued
        [chat_linked] Chat linked
        [chat_unlinked] Chat unlinked
        [chat_disabled] Chat disabled
        [chat_enabled] Chat enabled
        [chat_moved] Chat moved
        [webhook_added] Webhook added
        [webhook_removed] Webhook removed
        [webhook_disabled] Webhook disabled
        [webhook_resent] Webhook resent
        [language_set] Language set
        [password_reset_requested] Password reset requested
       *[other] { $action }
    }
actor-operator = operator
actor-system = system
actor-agent = agent of { $project }
event-with = { $event }: { $more }
event-via = via { $channel }
event-pick-via = for { $choice } via { $channel }
# It stands alone, without its action.
event-outcome-via = { $outcome } via { $channel }
event-other-values = { $name } had approved other values
event-value-changed = { $id } from { $old } to { $new }
event-may-no-longer-answer = { $names } may no longer answer
event-no-further-chat = no further chat is linked
event-to-chats = to { $chats }
event-requests =
    { $pruned ->
        [one] { $pruned } request
       *[other] { $pruned } requests
    }
event-key = { $prefix }… of { $project }
event-until = { $key }, until { $time }
event-renamed = { $old } to { $new }
event-as-role = { $name } as { $role }
event-merged = { $gone } into { $kept }
event-as-role-by-invitation = { $name } as { $role }, by invitation
event-anyone-as-role = as { $role }
event-all = all
event-for = for { $name }
event-off = off
event-days =
    { $days ->
        [one] { $days } day
       *[other] { $days } days
    }
event-account-on = an account on { $channel }
event-webhook-at = webhook at { $host }
event-file-not-sent = { $chat } did not get the file { $failure }

## Why a message was not delivered. Each follows a colon

delivery-queue-full = this project already has { $max_queued } such messages waiting for this chat
delivery-webhook-disabled = the webhook is disabled, because { $reason }
delivery-superseded = a later notification has replaced it
delivery-unattended = no running server has the token of this bot, or the settings of this channel
delivery-chat-moved = the chat has a new address
delivery-no-token = the bot's token is not set
delivery-sender-failed = the sender failed unexpectedly
delivery-no-answer = the service did not answer
delivery-needs-newer-release = this server cannot read the request; a newer release may have written it
delivery-unlinked = the chat was unlinked
delivery-webhook-removed = the webhook was removed
delivery-far-behind = the receiver was three days behind
delivery-private-address = the address is private or loopback; decisionping.webhooks.allow_private would allow it
delivery-receiver-answered = the receiver answered { $status }
delivery-damaged-secret = the secret is damaged
delivery-check-token = { $cause }: check { $variable }
delivery-invite-app = { $cause }: invite the app to the channel, then link it again
delivery-missing-scope = { $cause }: give the app the scopes in its manifest, and install it again
delivery-check-tokens = { $cause }: check { $first } and { $second }
delivery-service-answered = { $service } answered { $status }
delivery-bot-removed = the bot was blocked or removed
delivery-smtp-refused = the mail server refused it: { $reply }
delivery-smtp-deferred = the mail server put it off: { $reply }
delivery-smtp-unreachable = cannot talk to the mail server at { $server }: { $cause }
delivery-smtp-needs-tls = the mail server at { $server } offers no encryption; if that is meant, end `email.smtp_url` with `?tls=none`
delivery-bad-address = this is no e-mail address that can be written to
delivery-ntfy-unreachable = cannot reach ntfy: { $cause }

## Chats. REF is the short code of a request in a chat. It, `ref` and all commands are the same in every language

with-this-message = with this
with-first-message = with the first message
file-and-size = { $name } ({ $size })
files-sent = Sent { $carrier }: { $files }
files-not-sent = Could not be sent here, so open the request's page to see: { $files }
test-message = Test message from { $sender }. Questions will arrive here.
file-for-ref = File for ref { $code }
file-for-title = { $name }, for: { $title }
only-the-start = This is only the start. The whole message ({ $size }) is in { $message_file }, sent { $carrier }.
values-are-cut = Some values are cut. To read them and approve: { $command } { $code }
comments-are-cut = To read all of it, send { $command } { $code }
question-from = Question from { $project }
reminder-from = Reminder from { $project }
notification-from = Notification from { $project }
part-of = part { $number }/{ $count }
answer-by = Answer by { $time }
file = File
file-for = For: { $title }
values-heading = Values:
values-heading-changed = Values, last changed by { $editor }:
quoted = “{ $text }”
quoted-with-name = { $name }: “{ $text }”
approve = Approve
reject = Reject
reject-with-reason = Reject with a reason…
reply-with-reason-to-reject = Reply to this message with your reason, and this is rejected:
# A space and the REF follow. Replies are matched by this text.
reason-mark = Reason for ref
# A space and a command follow. Replies are matched by this text.
approve-mark = To approve, send
help-start = { $command } CODE: link this chat, with a code from DecisionPing
help-pending = { $command }: list the open questions
help-approve = { $command } REF [comment]
help-reject = { $command } REF [reason]
help-choose = { $command } REF NUMBER [comment]
help-answer = { $command } REF TEXT
help-set = { $command } REF ID=VALUE: change a value
help-values = { $command } REF: show all the values
help-comments = { $command } REF: show all that others have written
help-ref = REF stands in the last line of each question.
value-with-options =
    { $value }
      one of: { $options }
how-to-change-values =
    Nothing was changed or approved, and your words were not passed on. Write each change alone on a line, like { $id }=VALUE. The fields are: { $ids }. To see their values: { $values } { $code }
    To approve with a comment: { $approve } { $code } YOUR WORDS
values-in-full = Not approved yet. These are the values in full:
values-have-changed = Not approved: the values have been changed. They are now:
first-give-a-value = First give a value, like { $id }=VALUE
# The same in every language.
marked = { $mark } { $rest }
no-comments = Nobody has commented.
choose-number = { $command } { $code } NUMBER
unknown-button = This button is not one of mine.
answered-nothing-because = That answered nothing: { $why }. See { $command }.
answered-nothing = That answered nothing. Reply to the question's own message, or see { $command }.
words-not-passed-on = { $cause } Your words were not passed on. To send them with your answer: { $command } YOUR WORDS
nothing-pending = Nothing is pending.
more-in-the-inbox = More are in the web inbox.
pending-list =
    Pending:
    { $requests }

    Answer at each message, or see { $command }.
because-edited = editing a message changes no answer, so send a new one
because-forwarded = forwarded words are someone else's, so write your own
because-not-text = I can read only text, so use the buttons or reply in writing
or-send-approve-or-reject = Or send { $approve } { $code } or { $reject } { $code }, with any comment after it
or-send-number = Or send { $command } { $code } NUMBER
reply-to-answer = Reply to this message to answer in words, or send { $command } { $code } TEXT
reply-to-change = To change a value, reply to this message like { $id }=VALUE
reply-with-reason = Reply with your reason.
or-send-reason = You can also send /reject { $code } REASON
reason = Reason
change-values = Change values…
write-an-answer = Write an answer…
# A verb: the title and the button of a form.
form-answer = Answer
your-answer = Your answer
comment = Comment
your-reason = Your reason
because-only-buttons = here I take only the buttons of a question, and commands
form-did-not-open = The form did not open ({ $cause }). Press again, or see { $command }.
cannot-write-to-you = I cannot write to you ({ $cause }), so nothing was linked.
not-saved-try-again = That could not be saved. Please try again.
greeting = Once you are linked, questions arrive here.

## E-mails

open-to-answer = Open it to answer
open-its-page = Open its page
replies-answer-nothing = You sign in and answer on that page. A reply to this e-mail answers nothing.
digest-subject =
    { $count ->
        [one] { $count } notification from your agents
       *[other] { $count } notifications from your agents
    }
has-no-address = { $name } has no sign-in, so give an e-mail address.
email-heading = E-mail
email-explanation = Get questions by e-mail. Each links to its page here, where you answer.
email-add = Get e-mails
invitation-subject = You are invited to { $workspace } on DecisionPing
invitation-text = { $inviter } invites you to the workspace { $workspace }, as an { $role }.
the-operator = The server's operator
invitation-link = Accept the invitation
invitation-note = The link works once, for seven days. If you do not expect this, ignore it.
reset-subject = Set a new DecisionPing password
reset-text = Someone has asked to set a new password for { $email }.
reset-link = Set a new password
reset-note = The link works once, for an hour. If it was not you, ignore this: your password stays as it is.
email-not-set-up = This server sends no e-mail: `decisionping.email` is not set up.
email-needs-site = This server does not know its own address, so it cannot send a link. Set `http.public_url`.
email-not-sent = The e-mail was not sent: { $cause }

## ntfy

delivery-not-ntfy = the reply is not ntfy's; check `ntfy.url`
open-to-read-the-rest = Open it to read the rest.
open-to-approve = To approve, open it.
ntfy-explanation = Get questions as push notifications, in the free ntfy app. It needs no account.
ntfy-add = Get push notifications
ntfy-topic-can-read = Whoever knows this topic can read your questions, so keep it to yourself.
ntfy-topic-can-answer = Whoever knows this topic can read your questions and answer as you, so keep it to yourself.
too-many-addresses = One person can have { $limit } addresses at most. Unlink one first.

## The web app: refusals and confirmations

inbox = Inbox
history = History
chats = Chats
projects = Projects
people = People
settings = Settings
not-in-workspace = You are not in this workspace.
not-a-whole-number = { $label } must be a whole number.
done = Done
script-no-longer-visible = You can no longer see or answer this request.
script-text-not-sent = Your text was not sent.
script-pressed-too-soon = Not sent: this had only just appeared or moved. Press again.
script-value-changed = Not sent: a value was changed. Check, then press again.
script-sending = Sending…
script-signed-out-not-sent = Not sent: your sign-in has ended. Your text is kept.
script-no-reply = No reply came, so this may not have been sent. It is safe to press again.
script-too-late = Too late: your answer was not sent.
script-discard = Discard
your-unsent-text = This text of yours was not sent:
script-signed-out = Your sign-in has ended. What you typed is kept.
script-connection-lost = The connection is lost, so this page may be out of date. Trying again…
sign-in = Sign in
script-loading = Loading…
script-not-loaded = There is more, but it could not be loaded. Try again
script-not-sent = Not sent. { $cause }
cross-site-form = Another site sent this form, so nothing was done.
stale-form = This form was out of date, so nothing was done. Please try again.
done-already = That was done already, so it was not done again.
# The heading of an error page. A translation words 400, 401, 403, 404, 405, 409, 429 and 503.
http-status =
    { $status ->
       *[other] { $reason }
    }
no-such-page = There is no such page.
wrong-method = This address does not take that kind of request. MCP is at /mcp.
wrong-current-password = The current password is wrong.
account = Account
something-new = There is something new on this request. Read it, then press again.
too-many-files = Too many files are being read. Try again shortly.
too-many-attempts = Too many attempts. Wait a minute and try again.
change-failed = The change failed unexpectedly.
too-many-inboxes = Too many inboxes are open.
audit-trail = Audit trail
inbox-with-count = ({ $count }) Inbox
size-and-lines =
    { $count ->
        [one] { $size }, { $count } line
       *[other] { $size }, { $count } lines
    }
the-quorum = The quorum
the-reminder-interval = The reminder interval
the-escalation-delay = The escalation delay
tick-someone = Tick at least one person who may answer, or select everyone.
saved = Saved. { $result }
project-is-restored = The project { $name } is restored.
project-is-created = The project { $name } is created. Its agents need a key.
project-is-renamed = The project is now named { $name }.
the-number-of-days = The number of days
key-is-revoked = The key { $prefix }… is revoked.
new-key = Your new API key
new-key-explanation = It is shown only now. Keep it in the variable DECISIONPING_API_KEY. It lets an agent ask, and never answer.
snippet-for-curl = Asks a first question
snippet-for-vs-code = Run the first line. VS Code then asks for the key.
snippet-for-http = Run the first line, and start the agent with DECISIONPING_API_KEY set.
snippet-for-stdio = Run the first line, and put DECISIONPING_API_KEY in the .env beside your mcpd.yaml.
choose-an-event = Choose at least one event.
webhook-is-removed = The webhook is removed.
delivery-is-queued = The delivery is queued to be sent again.
webhook = Webhook
signing-secret = The webhook's signing secret
signing-secret-explanation = It is shown only now. Verify each delivery with it, using any Standard Webhooks library.
in-new-workspace = You are now in the new workspace { $name }.
# The labels of two lists: Merge [one person] into [another].
merge-whom = Merge
merge-into = into
invitation-heading = Invitation link
send-invitation-to = Send it to { $person }, to sign in to { $workspace } as an { $role }.
send-invitation-to-one = Send it to one person, to sign in to { $workspace } as an { $role }.
invitation-sent = It has been sent to { $email }.
invitation-shown-once = It works once, for seven days, and is shown only now.
merged = They are now one person, { $name }, with both sets of chats and one vote.
merged-sign-in = They sign in here as { $email } alone.
invitations-are-revoked = All unused invitations are revoked.
role-is-set = { $name } now has the role { $role }.
person-is-removed = { $name } is removed, and no longer counts in any quorum.
chat-is-unlinked = { $chat } is unlinked.
chat-is-added = { $chat } is added. Send a test to see that it works.
nothing-is-listening = nothing is listening
link-a-chat = Link a chat
set-up-heading = Set up DecisionPing
set-up-introduction = Choose how you, the owner, sign in. Next you get a key for your agents.
set-up-button = Create account and key
join-heading = You are invited
join-introduction = Choose how you sign in. If you have an account here already, enter its address and password.
join-button = Join
sign-in-heading = Sign in
not-set-up = Not set up yet? Open the link that the server printed when it started.
sign-in-had-ended = Your sign-in had ended, so nothing was sent. Sign in, and your text is still there.
answer-not-sent-yet = Your answer has not been sent yet.
go-to-the-inbox = Go to the inbox

## The web app: signing in, and the account

sign-in-is-for = This sign-in is for { $person }, who answers there in chats already.
lost-password-by-command = Lost your password? Whoever runs this server can set a new one, with `mcpd decisionping reset-password`.
email-address = E-mail address
password = Password
password-length = (8 characters or more)
name-of-person = Name
name-hint = (optional; shown with your answers)
lost-your-password = Lost your password?
send-me-a-link = Send me a link
reset-is-on-its-way = If someone signs in with this address, a link is on its way there. It works for an hour.
topic-was-unlinked = Your password is set. Your ntfy topic is unlinked, since anyone who was signed in as you could read it. Add ntfy again for a new one.
new-password = New password
save-and-sign-in = Save and sign in
own-language-hint = For these pages, your own chats and your e-mails.
language = Language
language-automatic = As in my browser or chat app
save = Save
change-password = Change password
your-password-changed-your = Your password is changed, and your other sessions have ended.
current-password = Current password
switch-to = Switch to { $name }
language-and-password = Language and password
sign-out = Sign out
unsent-text = This text was not sent:
connect-a-client = Connect a client

## The web app: the inbox and requests

count-pending = { $count } pending
project = Project
all-projects = All projects
filter = Filter
expires-soonest = Expires soonest:
nothing-left-on-this = Nothing is left on this page
nothing-in-project = Nothing is waiting in this project
show-all-projects = Show all projects
nothing-for-you = Nothing is waiting for you
when-agent-asks-its = When an agent asks, its question appears here.
connect-an-agent = Connect an agent
get-questions-on-your = Get questions on your phone
first-page = First page
next-page = Next page
latest-notifications = Latest notifications
all-notifications = All notifications
back-to-the-inbox = Back to the inbox
still-waiting = Still waiting
until-time = Until { $time }
as-sentence = { $text }.
audience-without-you = { $audience }, so you cannot answer.
values-changed-by = Values last changed by { $editor }.
key-that-asked-this = The key that asked this has been revoked.
waiting-for-an-answer = Waiting for an answer
only-projects-approvers-can = Only the project's approvers can answer, and you are not one.
scroll-read-rest = Scroll to read the rest ↓
comment-or-answer-in = Comment, or answer in words
optional = (optional)
send-answer = Send answer
download = Download
show-it = Show it
open-on-its-own = Open on its own page
link-goes-to = goes to { $host }
the-whole-message = The whole message
show-next-part = There is more after { $size }: show the next part
not-utf-8 = Some of this is not UTF-8, and is shown as �. The download has it as it is.
end-of-the-file = End of the file
changed-files =
    { $count ->
        [one] { $count } changed file
       *[other] { $count } changed files
    }
first-changed-files = The first { $count } changed files
# The title of the request follows.
file-belongs-to = For
back-to-the-request = Back to the request
back-to-the-start = Back to the start
this-kind-file-not = This kind of file is not shown here. Download it only if you trust the agent that sent it.
addressed-to = Addressed to { $names }
request = Request
timeline = Timeline
deliveries = Deliveries
it-went-no-chat = It went to no chat.
link-one-be-notified = Link one to be notified.
details = Details
id = Id
external-id = External id
topic = Topic

## The web app: history and the audit trail

export-csv = Export CSV
export-json = Export JSON
search-text = Text
all = All
status = Status
from-day = From
to-day = To
nothing-among-these-requests = Nothing among these requests
older-ones-have-yet = Older ones have yet to be searched.
no-requests-yet = No requests yet
every-question-notification-from = Every question and notification from your agents will be kept here.
nothing-matches = Nothing matches
clear-the-filters = Clear the filters
column-by = By
column-asked = Asked
column-outcome = Outcome
older-requests = Older requests
events-about = About
everything = Everything
what = What
who = Who
nothing-among-these-events = Nothing among these events
when = When
older-events = Older events

## The web app: chats

is-connected = { $channel } is connected
no-channel = This server has no bot. Start it with `DECISIONPING_TELEGRAM_TOKEN`, `DECISIONPING_WWCHAT_TOKEN` or the two Slack tokens, or set up `email` or `ntfy` in its configuration.
confirm-unlink = Unlink { $chat }?
confirm-unlink-private = This also stops that person's answers in groups on { $channel }, until they link again.
no-chat-is-linked = No chat is linked
link-one-questions-reach = Link one, and questions reach you there with buttons to answer.
chat = Chat
health = Health
who-can-answer = Who can answer
private = private
group = group
failing = Failing
healthy = OK
send-a-test = Send a test
unlink = Unlink
scan-this-with-your = Scan this with your phone, or subscribe to the topic in the ntfy app.
qr-code = QR code
server = Server
open-in-android-app = Open in the Android app
open-in-the-browser = Open in the browser
keep-inbox-at-hand = To keep the inbox at hand, choose “Add to Home Screen” in your phone's browser.
link-code-warning = This code works once, for 15 minutes. Whoever sends it answers as { $name }, so keep it to yourself.
send-to-named-bot = Send this to @{ $bot }:
send-this-bot = Send this to the bot:
in-group-send-this = In a group, send this instead:
or-scan-this-with = Or scan this with your phone:
open-the-chat = Open the chat
add-to-a-group = Add to a group
send-once-a-bot-runs = Send this to the bot, once a process runs with its token:

## The web app: people

people-with-one-name = { $count } people are named { $name }, and each has a vote. If they are one person, merge them below.
confirm-hand-over = Hand the workspace to { $name }? You become an admin.
confirm-remove-person = Remove { $name }? Their approvals of pending requests stop counting.
unused-invitations =
    { $count ->
        [one] { $count } unused invitation
       *[other] { $count } unused invitations
    }
person = Person
answers-in-chats-only = answers in chats only
give-a-sign-in = Give a sign-in
make-approver = Make approver
make-owner = Make owner
make-admin = Make admin
remove = Remove
invite-someone = Invite someone
approvers-answer-requests-admins = Approvers answer requests. Admins also manage projects, keys, chats and approvers. Someone who answers in chats already has a “Give a sign-in” button in their row: use that, so that they stay one person.
approver = Approver
admin = Admin
invitation-address = Send it to
create-invitation-link = Create invitation link
revoke-all = Revoke all
merge-two-people = Merge two people
for-one-person-who = For one person who is listed twice. They keep both sets of chats and the higher role, and have one vote.
choose = Choose…
chats-only = chats only
make-one-person-these = Make one person of these two? This cannot be undone.
merge-button = Merge
column-role = Role

## The web app: projects and webhooks

key-count =
    { $count ->
        [one] { $count } key
       *[other] { $count } keys
    }
approval-count =
    { $count ->
        [one] { $count } approval
       *[other] { $count } approvals
    }
approvals-from =
    { $count ->
        [one] { $approvals } from { $count } approver
       *[other] { $approvals } from { $count } approvers
    }
reminds = reminds
escalates = escalates
no-projects-yet = No projects yet
project-holds-agents-keys = A project holds an agent's keys and requests. Create one below.
name-of-thing = Name
keys = Keys
policy = Policy
archived = Archived
new-project = New project
create-project = Create project
scopes-by-command = Scopes that spend model money are granted only by `mcpd decisionping key create --scope`.
confirm-archive = Archive { $name }?
api-keys = API keys
agent-needs-key-ask = An agent needs a key to ask. Create one, and you get a snippet for your client.
key = Key
also-reaches = Also reaches
last-used = Last used
expires = Expires
used = Used:
never-used = Never used
key-expired = Expired
valid-until = Valid until
never-expires = Never expires
revoked = Revoked
revoke-this-key-agents = Revoke this key? Agents that use it stop at once.
revoke = Revoke
label = Label
label-hint = (optional; shown with its questions)
expires-after = Expires after
in-days = (days)
never = Never
create-key = Create key
while-project-archived-its = While the project is archived, its keys are refused and none can be created.
policy-hint = Who may answer changes at once; the rest applies to new requests. Nothing is ever approved because time ran out.
who-may-answer = Who may answer
everyone-in-the-workspace = Everyone in the workspace
only-these-people = Only these people:
people-who-must-approve = People who must approve
remind-every = Remind every
in-seconds = (seconds)
off = Off
escalate-after = Escalate after
quorum-also-covers-choices = A quorum also covers choices: as many people must pick the same one
send-only-to = Send only to
none-ticked-all-others = (none ticked: all others)
escalate-to = Escalate to
unlinked = Unlinked
save-policy = Save policy
webhooks = Webhooks
disabled = Disabled
add-url-get-signed = Add a URL to get a signed POST when a request is made, is answered, expires or is cancelled.
events = Events
add-webhook = Add webhook
rename-or-archive = Rename or archive
rename = Rename
restore = Restore
archive = Archive
archiving-stops-its-keys = Archiving stops its keys and cancels its pending requests. Its history stays.
webhook-events = Events: { $events }
webhook-disabled-because = Disabled, because { $reason }. Resending a delivery turns it on again.
attempt-count =
    { $count ->
        [one] { $count } attempt
       *[other] { $count } attempts
    }
back-to-the-project = Back to the project
remove-this-webhook = Remove this webhook?
nothing-sent-yet = Nothing sent yet
next-these-events-will = The next of these events will be posted to this URL.
resend = Resend

## The web app: a workspace's settings

settings-of = Settings of { $name }
retention = Retention
settled-requests-older-than = Settled requests older than this are deleted for good.
days-to-keep = Days to keep
for-ever = For ever
save-requests-older-than = Save? Requests older than this will be deleted.
for-group-chats-for = For group chats, and for people whose own language is not known.
set-language = Set language
another-workspace = Another workspace
it-has-its-own = It has its own people, chats and projects. Switch between them in the top corner.
create-workspace = Create workspace
only-owner-can-change = Only the owner can change this.
recent-changes = Recent changes
whole-audit-trail = Whole audit trail
