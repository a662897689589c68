### The messages of Bayze's dashboard. Text between backticks is a command or a setting, and is the same in every language.

## What a workflow does. Agents read these too, in English

hint-cascade = A cheap model answers, and a stronger one only if its samples disagree. For questions with one short right answer.
hint-mixture = Several models answer, and another merges their answers into one.
hint-review = A draft is reviewed, and revised if need be. For text that must be right.
hint-waterfall = Models take turns, each improving on or standing in for the last.
hint-one-model = One model answers. The quickest and cheapest.
hint-debate = Two models argue and a third rules. For weighing two options.
hint-vote = Several answers are drawn, and the most common wins. For questions with one short right answer.
hint-parallel = Several models answer, and you get every answer to compare.
hint-judge = Several models answer, and a judge picks the best.
hint-panel = Several models answer, and a panel of judges picks the best.

## Notes on a step, in the drawing of a workflow

note-samples = { $count } samples
note-searches = searches the web
note-if-disagreed = if that failed or disagreed
note-rules = rules; rounds of rebuttal: { $rounds }
note-merges = merges them
note-picks = picks one
note-if-tie = if there is a tie
note-if-failed = if that failed
note-if-told-to-revise = if told to revise
note-gate = accept or revise
note-if-revisions-run-out = if revisions run out

## Words that other messages take as arguments

# Of a run or a step. A translation also words: running, queued, succeeded, failed, cancelled, skipped.
status =
    { $status ->
        [awaiting_approval] awaiting approval
        [timed_out] timed out
        [budget_exceeded] budget exceeded
       *[other] { $status }
    }
# Why a call failed. A translation also words: auth, timeout, incomplete, network, unknown.
error-kind =
    { $kind ->
        [insufficient_balance] insufficient balance
        [rate_limit] rate limit
        [content_blocked] content blocked
        [invalid_request] invalid request
        [provider_unavailable] provider unavailable
       *[other] { $kind }
    }
# A translation words: accept, revise.
verdict =
    { $verdict ->
       *[other] { $verdict }
    }
at-most = at most { $amount }
milliseconds = { $count } ms
seconds = { $whole }.{ $tenths } s
minutes-and-seconds = { $minutes } min { $seconds } s
at-least = ≥ { $duration }
failed-because = { $status }: { $kind }

## The frame of a page, and signing in

unavailable = This cannot be done just now
workflows = Workflows
playground = Playground
runs = Runs
spend = Spend
providers = Providers
sign-in = Sign in
closed = The dashboard is closed
closed-advice = Start the server with MCPD_TOKEN set, then sign in with it.
sign-out = Sign out
that-not-this-servers = That is not this server's token.
token = Token
token-variables = MCPD_TOKEN, or BAYZE_SERVE_TOKEN

## Workflows and providers

limit-time = { $duration } at most
limit-budget = budget { $amount }
limit-approval = approval from { $amount }
price = { $input } in, { $output } out
price-unknown = unknown
try-workflow = Try { $workflow }
mcp-address = MCP is at `{ $url }`. Version { $version }.
try = Try
use-workflow-as-model = Use a workflow as a model
variable-is-set = { $variable } is set
needs-no-key = needs no key
model = Model
price-for-million-tokens = Price for a million tokens

## Runs

cause-cancelled = It was cancelled.
cause-timed-out = It ran out of time.
cause-interrupted = Its process ended before it did.
cause-review-failed = The review did not pass.
cause-invalid-json = The answer did not fit the schema that was asked for.
cause-missing-input = A step lacked the text that it works on.
cause-pending-approval = It asked for a person's approval. Its caller repeats it once that is given. Nothing was spent.
cause-nobody-asked = It needed a person's approval, but nobody was asked. Serve DecisionPing alongside, or set DECISIONPING_URL. Nothing was spent.
cause-approval-denied = It was not approved. Nothing was spent.
cause-overloaded = It was refused, since every place to run or queue was taken.
# The reason and the error are in English.
ended-as = It ended as { $reason }.
step-failed = Step { $name } failed: { $error }
step-failed-as = Step { $name } failed: { $kind }.
step-ended-as = Step { $name }: { $status }.
no-such-run = No such run
no-such-run-advice = A run's record is kept for 7 days, or as runs.keep_records_days says.
column-status = Status
any = Any
workflow-or-tool = Workflow or tool (exact name)
caller = Caller
domain = Domain
filter = Filter
no-run-matches = No run matches
show-all-runs = Show all runs
no-runs-yet = No runs yet
start-one-in-playground = Start one in the playground, over MCP or through the API.
column-run = Run
began = Began
took = Took
column-cost = Cost
pages = Pages
newest = Newest
older = Older
cost = cost { $amount }
run-by = Run by { $caller }, in { $domain }.
run-by-local-user = Run by the local user, in { $domain }.
# A time follows.
began-at = It began
has-taken = It has taken { $duration } so far. This page refreshes itself.
it-took = It took { $duration }.
cancel = Cancel
it-starts-once-person = It starts once a person approves it.
open-question-in-inbox = Open the question in the inbox
steps = Steps
worst-case-hint = “At most” is a call's worst case, counted since its provider has not said what it billed.
record-holds-no-input = A record holds no input or output.

## The playground, and what a run wrote

asked-run-again = A person has been asked to approve this run. Once they have, press Run again.
step-heading = { $name }: { $status }
asked-for-cost = This run may cost up to { $amount }, so a person has been asked. It starts as soon as they approve.
asked-for-unknown-cost = This run may cost an unknown amount, so a person has been asked. It starts as soon as they approve.
script-not-cancelled = It could not be cancelled: { $cause }.
script-no-result = No result: { $cause }.
# These three are such causes.
script-signed-out = you are signed out; sign in from another tab and try again
script-server-answered = the server answered { $status }
script-connection-closed = the connection closed
workflow = Workflow
input = Input
run-button = Run
it-real-run-costs = It is a real run, and costs what one does.
run-goes-on-if = The run goes on if you leave.
its-page-will-have = Its page will have the result.
overlap = Overlap in wording: { $agreement } of 1
result = Result
this-runs-page = This run's page
judge-picked = { $model } picked { $step }.
verdict-on-this = Verdict on this text: { $verdict }.
verdict-on-draft = Verdict on the earlier draft: { $verdict }.
cited-by = Cited by { $step }: { $url }
judged-as = judged as { $label }
answer = Answer
what-it-had-written = What it had written
cut-short = cut short
not-reviewed = not reviewed
votes = Votes.
votes-for = { $count } for
as-it-was-written = As it was written
winner = winner
its-text-one-above = Its text is the one above.
on-the-way = On the way
unfinished = unfinished

## Spend

other-models = other models
not-counted = Spending is not counted
not-counted-because = The program that embeds Bayze has given it no database of runs.
by-model = By model
by-caller = By caller
by-domain = By domain
used-of-limit = { $used } of { $limit }
everyone = Everyone
spend-total = Spend: { $amount }
period-days = { $count } days
today = Today
todays-budgets = Today's budgets
they-reset-at-00 = They reset at 00:00 UTC.
by-day = By day
each-models-day-as = Each model's day, as a table
day = Day
calls = Calls
spent = Spent
compared = Compared
spend-hint = At the configured prices, by UTC day. A call that is under way, or whose bill is unknown, counts at its worst case. A model with no known price counts as nothing.
