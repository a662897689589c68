//! Linking and looking after chats.

use askama::Template;
use axum::extract::{Path, State};
use axum::response::Response;

use super::App;
use super::visitor::Visitor;
use crate::channels::{self, WayToLink};
use crate::delivery::linking::ChatStatus;
use crate::directory::roles::Permission;
use crate::model::Result;

#[derive(Template)]
#[template(path = "chats.html")]
struct ChatsPage<'a> {
    v: &'a Visitor,
    chats: Vec<ChatStatus>,
    /// Each bot, and what is wrong with it.
    bots: Vec<(&'static str, Option<String>)>,
    can_test: bool,
}

pub async fn page(State(app): State<App>, v: Visitor) -> Result<Response> {
    let chats = v.principal.chats().await?;
    let mut bots = Vec::new();
    for channel in app.decisions.channels.iter().filter(|channel| channel.listener.is_some()) {
        let trouble = app
            .services
            .outbox
            .lease(channel.name())
            .await?
            .map_or(Some("nothing is listening".into()), |held| held.trouble);
        bots.push((channel.name(), trouble));
    }
    let can_test = v.principal.test_project().await?.is_some();
    Ok(v.show("/chats", "Chats", &ChatsPage { v: &v, chats, bots, can_test }))
}

#[derive(Template)]
#[template(path = "link_code.html")]
struct CodePage<'a> {
    v: &'a Visitor,
    code: String,
    ways: Vec<WayToLink>,
}

pub async fn link_code(State(app): State<App>, v: Visitor) -> Result<Response> {
    let code = v.principal.link_code().await?;
    let ways = channels::ways_to_link(&app.decisions.channels, &code).await;
    Ok(v.show("/chats", "Link a chat", &CodePage { v: &v, code, ways }))
}

pub async fn send_test(v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let test = v.principal.send_test_message(id.parse()?).await?;
    Ok(v.go_to(&format!("/requests/{test}")))
}

pub async fn unlink(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let (chat, consequences) = v.principal.unlink_chat(id.parse()?).await?;
    let text = format!("{} is unlinked.", chat.describe());
    Ok(v.confirm_and_warn(&app.services, "/chats", text, consequences).await)
}
