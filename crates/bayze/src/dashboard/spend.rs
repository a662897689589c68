//! What was spent: today against each budget, and over some days by day, model, caller and domain.

use askama::Template;
use axum::extract::{Query, State};
use axum::response::Response;
use mcp_core::http::Site;
use runs::{Budget, Day, Grouping, Report, Spending};
use serde::Deserialize;

use super::access::Visitor;
use super::bars::{Bar, Bars, Chart, Row, percent};
use super::{App, notice, unavailable};
use crate::words::{Phrase, Words, phrase};
use crate::{Amount, NAME};

const SECTION: &str = "/ui/spend";
const PERIODS: [u32; 4] = [1, 7, 30, 90];
/// As many as the stylesheet has colours. The last stands for all the cheaper models.
const COLOURS: usize = 6;

#[derive(Deserialize)]
pub struct Period {
    #[serde(default)]
    days: String,
}

#[derive(Template)]
#[template(path = "spend.html")]
struct Spend<'a> {
    site: &'a Site,
    words: Words,
    days: u32,
    total: Amount,
    budgets: Chart,
    by_day: Chart,
    /// A class and the model that it stands for.
    legend: Vec<(String, Phrase)>,
    /// Newest first.
    models_by_day: Vec<(Day, Report)>,
    breakdowns: [Breakdown; 3],
}

/// A table's heading, that of its first column, and its rows.
type Breakdown = (Phrase, Phrase, Vec<(runs::Row, Bars)>);

pub async fn show(State(app): State<App>, visitor: Visitor, Query(period): Query<Period>) -> Response {
    let (settings, days) = (app.engine.settings(), period.days.parse().unwrap_or(7_u32).clamp(1, 366));
    let Some(runs) = app.engine.0.ledger(&settings) else {
        return notice(
            visitor.page(SECTION),
            phrase!("not-counted"),
            phrase!("not-counted-because"),
            visitor.words,
        );
    };
    let spending = match runs.spending(days).await {
        Ok(spending) => spending,
        Err(error) => return unavailable(&visitor, SECTION, error),
    };
    let own_budget = settings.daily_budget().map(|budget| Budget::of_domain(NAME, budget));
    let models = spending.by(Grouping::Model);
    let colour = |model: &str| {
        let rank = models.rows.iter().position(|row| row.key == model).unwrap_or(COLOURS);
        format!("series-{}", rank.min(COLOURS - 1))
    };
    let mut legend: Vec<_> =
        models.rows.iter().take(COLOURS).map(|row| (colour(&row.key), row.key.as_str().into())).collect();
    if models.rows.len() > COLOURS {
        legend[COLOURS - 1].1 = phrase!("other-models");
    }
    let dates = (0..i64::from(days)).map(|back| Day::today().plus(-back));
    let models_by_day: Vec<_> = dates.map(|day| (day, spending.on(day).by(Grouping::Model))).collect();
    let content = Spend {
        site: &visitor.site,
        words: visitor.words,
        days,
        total: models.total_usd,
        budgets: Chart {
            rows: spending
                .budgets(&runs.settings(), own_budget)
                .into_iter()
                .map(|used| budget_row(used, visitor.words))
                .collect(),
        },
        by_day: by_day(&models_by_day, colour),
        legend,
        models_by_day,
        breakdowns: [
            (phrase!("by-model"), phrase!("model"), breakdown(&spending, Grouping::Model, colour)),
            (
                phrase!("by-caller"),
                phrase!("caller"),
                breakdown(&spending, Grouping::Caller, |_| "series-0".into()),
            ),
            (
                phrase!("by-domain"),
                phrase!("domain"),
                breakdown(&spending, Grouping::Domain, |_| "series-0".into()),
            ),
        ],
    };
    visitor.page(SECTION).respond(content.render())
}

fn bar(row: &runs::Row, start: f64, whole: Amount, class: String) -> Bar {
    Bar {
        start,
        width: percent(row.usd.into(), whole.into()),
        class,
        title: format!("{}: {}", row.key, row.usd.dollars()),
    }
}

fn budget_row((budget, used): (Budget, Amount), words: Words) -> Row {
    let (figure, width) = (
        words.say(phrase!("used-of-limit", used = used.dollars(), limit = budget.limit.dollars())),
        percent(used.into(), budget.limit.into()),
    );
    let class = if budget.is_low(used) { "warn" } else { "good" };
    Row {
        label: budget.holder.unwrap_or(words.say(phrase!("everyone"))),
        detail: budget.setting.into(),
        bars: Bars(vec![Bar { start: 0.0, width, class: class.into(), title: figure.clone() }]),
        figure,
    }
}

fn by_day(days: &[(Day, Report)], colour: impl Fn(&str) -> String) -> Chart {
    let dearest = days.iter().map(|(_, models)| models.total_usd).max().unwrap_or_default();
    let row = |(day, models): &(Day, Report)| {
        let mut bars = Vec::<Bar>::new();
        for model in &models.rows {
            bars.push(bar(
                model,
                bars.last().map_or(0.0, |last| last.start + last.width),
                dearest,
                colour(&model.key),
            ));
        }
        Row {
            label: day.to_string(),
            detail: String::new(),
            bars: Bars(bars),
            figure: models.total_usd.dollars(),
        }
    };
    Chart { rows: days.iter().map(row).collect() }
}

fn breakdown(
    spending: &Spending,
    grouping: Grouping,
    colour: impl Fn(&str) -> String,
) -> Vec<(runs::Row, Bars)> {
    let rows = spending.by(grouping).rows;
    let dearest = rows.first().map(|row| row.usd).unwrap_or_default();
    let with_bar = |row: runs::Row| {
        let bars = Bars(vec![bar(&row, 0.0, dearest, colour(&row.key))]);
        (row, bars)
    };
    rows.into_iter().map(with_bar).collect()
}
