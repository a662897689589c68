//! Two ledgers over a database of plain numbers, with calls, commits and failures in any order.

use mcp_core::Caller;
use proptest::prelude::*;
use serde_json::json;

use super::*;

const LIMIT: i64 = 1_000_000;
const ESTIMATE: i64 = 1000;

#[derive(Clone, Copy, Debug)]
enum Move {
    /// Each call that starts at once also ends, at this cost.
    Calls(u8, i64),
    End(i64),
    Decide,
    Commit,
    Fail {
        was_written: bool,
    },
}

#[derive(Default)]
struct Process {
    ledger: Ledger,
    stored: Balance,
    writing: Option<Balance>,
    under_way: Vec<Arc<Key>>,
    replies: Vec<oneshot::Receiver<Result<Hold, Refusal>>>,
    billed: i64,
    drawn: u32,
}

impl Process {
    fn end(&mut self, key: &Key, cost: i64) {
        self.ledger.settle(key, amount(ESTIMATE), Some(amount(cost)), true);
        self.billed += cost;
    }

    /// The most that the provider can bill, if this process dies now.
    fn exposure(&self) -> i64 {
        self.billed + ESTIMATE * self.under_way.len() as i64
    }

    fn make(&mut self, step: Move, other: &Self, settings: &Settings, day: Day) {
        let payer = Payer::new(&Caller::local(), "d", "m");
        match (step, self.writing) {
            (Move::Calls(count, cost), _) => {
                (0..count).for_each(|_| match self.ledger.draw(&payer, day, amount(ESTIMATE)) {
                    Some(key) => {
                        self.drawn += 1;
                        self.end(&key, cost);
                    }
                    None => {
                        let (reply, answer) = oneshot::channel();
                        self.ledger.ask(Request { payer: payer.clone(), estimate: amount(ESTIMATE), reply });
                        self.replies.push(answer);
                    }
                })
            }
            (Move::End(cost), _) => {
                std::mem::take(&mut self.under_way).iter().for_each(|key| self.end(key, cost))
            }
            (Move::Decide, None) if other.writing.is_none() => {
                let mut others = Totals::default();
                others.add("local", "d", other.stored);
                let (entries, _) = self.ledger.decide(settings, Some(others), day, INTERVAL);
                self.writing = Some(entries.first().map_or(self.stored, |entry| entry.balance));
                let answers = self.replies.iter_mut().filter_map(|answer| answer.try_recv().ok());
                if answers.filter(|answer| matches!(answer, Err(Refusal::Exceeded { .. }))).count() > 0 {
                    let granted = ESTIMATE * self.ledger.granted.len() as i64;
                    let taken = self.exposure() + granted + other.stored.spent + other.stored.reserved;
                    assert!(taken + ESTIMATE >= LIMIT, "a call was refused at {taken}");
                }
            }
            (Move::Commit, Some(written)) => {
                (self.stored, self.writing) = (written, None);
                self.under_way.extend(self.ledger.committed().into_iter().map(|(key, _)| key));
            }
            (Move::Fail { was_written }, Some(written)) => {
                (self.stored, self.writing) = (if was_written { written } else { self.stored }, None);
                self.ledger.failed(&Error::Timeout);
                self.replies.clear();
            }
            _ => {}
        }
    }
}

fn any_move() -> impl Strategy<Value = Move> {
    prop_oneof![
        4 => (0..60_u8, 0..=ESTIMATE).prop_map(|(count, cost)| Move::Calls(count, cost)),
        3 => (0..=ESTIMATE).prop_map(Move::End),
        4 => Just(Move::Decide),
        4 => Just(Move::Commit),
        1 => any::<bool>().prop_map(|was_written| Move::Fail { was_written }),
    ]
}

proptest! {
    #![proptest_config(testkit::seeded(24))]

    #[test]
    fn whenever_a_process_dies_the_database_covers_its_bill_and_the_bill_is_inside_the_budget(
        moves in prop::collection::vec((any::<bool>(), any_move()), 600),
    ) {
        let settings = Settings::from_value(json!({"daily_budget_usd": amount(LIMIT)})).unwrap();
        let (mut one, mut two, day) = (Process::default(), Process::default(), Day::today());
        for (is_first, step) in moves {
            let (own, other) = if is_first { (&mut one, &two) } else { (&mut two, &one) };
            own.make(step, other, &settings, day);
            for stored in [Some(own.stored), own.writing].into_iter().flatten() {
                prop_assert!(own.exposure() <= stored.whole(), "{} is not covered by {stored:?}", own.exposure());
            }
            prop_assert!(own.exposure() + other.exposure() < LIMIT);
        }
        prop_assert!(one.drawn + two.drawn > 0, "no lease was used");
    }
}

#[test]
fn a_day_that_may_have_been_merged_is_not_written_again() {
    let (mut ledger, settings, today) = (Ledger::default(), Settings::default(), Day::today());
    let key = ledger.reserve(&Payer::new(&Caller::local(), "d", "m"), today.plus(-3), amount(5));
    ledger.settle(&key, amount(5), Some(amount(5)), true);
    assert_eq!(ledger.decide(&settings, None, today.plus(-3), INTERVAL).0.len(), 1);
    ledger.rewrite();
    assert_eq!(ledger.decide(&settings, None, today, INTERVAL).0.len(), 0);
}
