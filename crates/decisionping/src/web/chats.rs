//! Linking and looking after chats.

use askama::Template;
use axum::extract::{Path, State};
use axum::response::Response;

use super::App;
use super::visitor::Visitor;
use crate::Error;
use crate::chat::{self, WayToLink};
use crate::error::Result;
use crate::store::ProjectId;
use crate::store::asking::Draft;
use crate::store::chats::{Chat, ChatStatus};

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
    let mut chats = app.store.chats(v.workspace.id).await?;
    chats.retain(|status| status.chat.person_id.is_none() || may_manage(&v, &status.chat));
    let mut bots = Vec::new();
    for channel in app.decisions.channels.iter() {
        let trouble = app
            .store
            .lease(channel.name())
            .await?
            .map_or(Some("nothing is listening".into()), |held| held.trouble);
        bots.push((channel.name(), trouble));
    }
    let can_test = test_project(&app, &v).await?.is_some();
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
    let code = app.store.own_link_code(v.me.clone()).await?;
    let ways = chat::ways_to_link(&app.decisions.channels, &code).await;
    Ok(v.show("/chats", "Link a chat", &CodePage { v: &v, code, ways }))
}

/// The test is a notification like any other, so its page shows how the delivery went.
pub async fn send_test(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let chat = managed_chat(&app, &v, &id).await?;
    let project = test_project(&app, &v).await?;
    let project =
        project.ok_or(Error::conflict("A test message belongs to a project, and you have none."))?;
    let test = app.store.create(Draft::test_message(project, chat.id, &v.me.name)?).await?;
    Ok(v.go_to(&format!("/requests/{}", test.request_id)))
}

pub async fn unlink(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let chat = managed_chat(&app, &v, &id).await?;
    let text = format!("{} is unlinked.", chat.describe());
    let consequences = app.store.unlink_chat(chat, v.actor()).await?;
    Ok(v.confirm_and_warn(&app.store, "/chats", text, consequences).await)
}

async fn test_project(app: &App, v: &Visitor) -> Result<Option<ProjectId>> {
    let (visible, _) = v.projects(&app.store).await?;
    Ok(visible.iter().find(|project| project.archived_at.is_none()).map(|project| project.id))
}

fn may_manage(v: &Visitor, chat: &Chat) -> bool {
    v.is_admin() || chat.person_id == Some(v.me.id)
}

async fn managed_chat(app: &App, v: &Visitor, id: &str) -> Result<Chat> {
    match app.store.linked_chat(id.parse()?).await? {
        chat if chat.workspace_id != v.workspace.id => Err(Error::no_such("chat")),
        chat if may_manage(v, &chat) => Ok(chat),
        _ => Err(Error::Forbidden("Only an admin can do this to a chat that is not your own.".into())),
    }
}
