//! The inbox without JavaScript. `interop/inbox.test.js` has it in a browser.

use futures::future::join_all;
use serde_json::json;
use testkit::{OWNER, PASSWORD, PageReply, assert_has, assert_says, text};

use super::Team;

fn cards(page: &PageReply) -> Vec<&str> {
    page.body.split(" id=\"r-").skip(1).map(|rest| &rest[..36]).collect()
}

#[tokio::test]
async fn a_repeated_press_answers_once_and_lands_on_no_button() {
    let team = Team::start().await;
    let (first, second) =
        (team.agent.ask("First", json!({})).await, team.agent.ask("Second", json!({})).await);
    let mut owner = team.server.owner().await;
    let action = format!("/requests/{first}/answer");
    let form = owner.get("/inbox").await.form(&action);
    for _ in 0..2 {
        let sent = owner.submit(&action, &form, &[("decision", "reject")]).await;
        let page = owner.follow(sent).await.between("<main", "</main>");
        assert!(
            page.contains("notice rejected") && page.contains("Second") && !page.contains("<button"),
            "{page}"
        );
    }
    assert_eq!(team.agent.request_now(&second).await["status"], "pending");
}

#[tokio::test]
async fn text_is_sent_whole_or_comes_back() {
    let team = Team::start().await;
    let mut owner = team.server.owner().await;
    let choices = json!([{"id": "a", "label": "A"}, {"id": "b", "label": "B"}]);
    let id = team.agent.ask("Which?", json!({"kind": "choice", "choices": choices, "allowText": true})).await;
    let long = "ж".repeat(4503);
    let refused = owner.answer(&id, &[("text", &long)]).await;
    assert!(refused.status == 400 && refused.body.contains(&format!("{long}</textarea>")), "{refused:?}");
    assert_says(refused.body, "at most 4000 characters, not 4503");

    team.world.database.execute("DELETE FROM dp_tokens").await;
    let sign_in = owner.answer(&id, &[("choice", "1"), ("text", "but slowly")]).await.form("/login");
    let entered = owner.submit("/login", &sign_in, &[("email", OWNER), ("password", PASSWORD)]).await;
    assert_says(owner.follow(entered).await.body, "but slowly</textarea>");
    owner.answer(&id, &[("choice", "1"), ("text", "but slowly")]).await;
    assert_has(&team.agent.request_now(&id).await["answer"], json!({"choiceId": "b", "text": "but slowly"}));

    let late = owner.answer(&id, &[("choice", "0"), ("text", "second thoughts")]).await;
    assert!(late.status == 409 && late.body.contains("second thoughts</pre>"), "{late:?}");
    assert!(!late.between("class=\"timeline\"", "</ol>").contains("Answered</strong>"));
}

#[tokio::test]
async fn what_expires_soonest_comes_first_and_an_answer_keeps_the_page_and_filter() {
    let team = Team::start().await;
    team.world.operate("project create other").await;
    let other = team.server.api(text(&team.world.operate("key create --project other").await["apiKey"]));
    let mut all = join_all((0..60).map(|_| team.agent.ask("Whenever", json!({})))).await;
    all.extend(join_all((0..60).map(|_| team.agent.ask("Today", json!({"expiresInSeconds": 9000})))).await);
    let urgent = other.ask("Urgent", json!({"expiresInSeconds": 300})).await;
    all.push(urgent.clone());
    let mut owner = team.server.owner().await;
    assert_eq!(cards(&owner.get("/inbox").await)[0], urgent);
    assert_eq!(cards(&owner.get("/inbox?project=other").await), [&urgent]);

    let (mut path, mut seen) = ("/inbox".to_owned(), Vec::new());
    let last = loop {
        let page = owner.get(&path).await;
        assert_says(page.between("id=\"soonest\"", "</p>"), "Urgent");
        seen.extend(cards(&page).into_iter().map(str::to_owned));
        if !page.body.contains("rel=\"next\"") {
            break page;
        }
        path = page.between("rel=\"next\" href=\"", "\"");
    };
    seen.sort();
    all.sort();
    assert_eq!(seen, all);
    let action = format!("/requests/{}", last.between("action=\"/requests/", "\""));
    let sent = owner.post(&action, &[("decision", "approve")]).await;
    assert_says(owner.follow(sent).await.body, &format!("href=\"{path}\">Back to the inbox"));
}

#[tokio::test]
async fn a_page_stays_in_its_workspace_and_a_link_opens_in_its_own() {
    let team = Team::start().await;
    let mut owner = team.server.owner().await;
    team.world.operate("workspace create acme").await;
    team.world.operate("project create billing --workspace acme").await;
    let key = team.world.operate("key create --project billing --workspace acme").await;
    let theirs = team.server.api(text(&key["apiKey"]));
    let (id, _) = (theirs.ask("Of acme", json!({})).await, team.agent.ask("Of default", json!({})).await);

    let opened = owner.get(&format!("/requests/{id}")).await;
    assert_says(&opened.body, "<summary>acme</summary>");
    let inbox = owner.get(&format!("/inbox?{}", opened.between("href=\"/inbox?", "\""))).await.body;
    assert!(inbox.contains("Of acme") && !inbox.contains("Of default"));
    assert_says(owner.get("/inbox").await.body, "Of default");
    let action = format!("/requests/{id}/answer");
    let sent = owner.submit(&action, &opened.form(&action), &[("decision", "approve")]).await;
    assert_says(owner.follow(sent).await.body, "<summary>acme</summary>");
    assert_eq!(theirs.request_now(&id).await["status"], "answered");
}
