//! Linking and looking after chats.

use askama::Template;
use axum::Form;
use axum::extract::{Path, State};
use axum::response::Response;

use super::App;
use super::forms::Fields;
use super::visitor::Visitor;
use crate::channels::linking::{self, Offer, Subscription, WayToLink};
use crate::delivery::linking::ChatStatus;
use crate::directory::roles::Permission;
use crate::model::Result;
use crate::qr;
use crate::words::{Phrase, phrase};

#[derive(Template)]
#[template(path = "chats.html")]
struct ChatsPage<'a> {
    v: &'a Visitor,
    app: &'a App,
    chats: Vec<ChatStatus>,
    /// Each channel that hears answers, and what is wrong with it.
    listeners: Vec<(&'static str, Option<Phrase>)>,
    has_bot: bool,
    /// By channel, with the visitor's own subscription if they have one.
    offers: Vec<(&'static str, Offer, Option<Subscription>)>,
    can_test: bool,
}

pub async fn page(State(app): State<App>, v: Visitor) -> Result<Response> {
    let (chats, channels) = (v.principal.chats().await?, &app.decisions.channels);
    let mut listeners = Vec::new();
    for channel in channels.iter().filter(|channel| channel.listener.is_some()) {
        let lease = app.services.outbox.lease(channel.name()).await?;
        listeners.push((
            channel.name(),
            lease
                .map_or(Some(phrase!("nothing-is-listening")), |held| held.trouble.map(|cause| cause.phrase)),
        ));
    }
    let own = || chats.iter().map(|status| &status.chat).filter(|chat| chat.person_id == Some(v.me().id));
    let offers = channels.iter().filter_map(|channel| {
        Some((
            channel.name(),
            channel.addresses()?.offer()?,
            own().find_map(|chat| channel.subscription(chat)),
        ))
    });
    let (offers, has_bot) = (offers.collect(), channels.iter().any(|channel| channel.as_bot().is_some()));
    let can_test = v.principal.test_project().await?.is_some();
    Ok(v.show(
        "/chats",
        phrase!("chats"),
        &ChatsPage { v: &v, app: &app, chats, listeners, has_bot, offers, can_test },
    ))
}

pub async fn add(State(app): State<App>, v: Visitor, Form(form): Form<Fields>) -> Result<Response> {
    let channel = app.decisions.channel(form.text("channel"))?;
    let chat = v.principal.add_own_chat(channel, form.get("address"), v.browser_language).await?;
    Ok(v.confirm(&app.services, "/chats", phrase!("chat-is-added", chat = chat.describe())).await)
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
    let ways = linking::ways_to_link(&app.decisions.channels, &code).await;
    Ok(v.show("/chats", phrase!("link-a-chat"), &CodePage { v: &v, code, ways }))
}

pub async fn send_test(v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let test = v.principal.send_test_message(id.parse()?).await?;
    Ok(v.go_to(&format!("/requests/{test}")))
}

pub async fn unlink(State(app): State<App>, v: Visitor, Path(id): Path<String>) -> Result<Response> {
    let (chat, consequences) = v.principal.unlink_chat(id.parse()?).await?;
    let text = phrase!("chat-is-unlinked", chat = chat.describe());
    Ok(v.confirm_and_warn(&app.services, "/chats", text, consequences).await)
}
