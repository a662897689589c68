//! Forms: errors in place, confirmations, stale saves and repeats.

use serde_json::json;
use testkit::{Browser, OWNER, PASSWORD, assert_has, assert_says};

use super::Team;

#[tokio::test]
async fn a_stale_policy_is_refused_and_saving_again_keeps_both_changes() {
    let team = Team::start().await;
    let (mut owner, project) = (team.server.owner().await, team.project_page().await);
    let (save, stale) = (format!("{project}/policy"), owner.get(&project).await.form("/policy"));
    team.world.operate("project set default --quorum 2 --approver Olga").await;
    let refused = owner.submit(&save, &stale, &[("remind_after", "90")]).await;
    assert_eq!(refused.status, 409);
    assert_says(&refused.body, "Only Olga may answer. 2 people must approve");
    assert_eq!(team.world.operate("project list").await[0]["policy"], json!({"quorum": 2}));

    let saved = owner.submit(&save, &refused.form("/policy"), &[]).await;
    assert_says(owner.follow(saved).await.body, "Saved.");
    assert!(!owner.get(&project).await.body.contains("Saved."));
    let both =
        json!({"policy": {"quorum": 2, "remindAfter": 90, "quorumChoices": null}, "approvers": ["Olga"]});
    assert_has(&team.world.operate("project list").await[0], both);
    assert!(!owner.get("/workspace").await.body.contains("remindAfter"));
}

#[tokio::test]
async fn the_form_sets_approvers_and_a_first_quorum_covers_choices() {
    let team = Team::start().await;
    let (mut owner, project) = (team.server.owner().await, team.project_page().await);
    let (save, form) = (format!("{project}/policy"), owner.get(&project).await.form("/policy"));
    assert_says(owner.submit(&save, &form, &[("who", "only")]).await.body, "Tick at least one");
    owner.submit(&save, &form, &[("quorum", "2"), ("approver", &team.person_id("Olga").await)]).await;
    let set = json!({"policy": {"quorum": 2, "quorumChoices": true}, "approvers": ["Olga"]});
    assert_has(&team.world.operate("project list").await[0], set);
    let form = owner.get(&project).await.form("/policy");
    owner.submit(&save, &form, &[("who", "everyone")]).await;
    assert_has(&team.world.operate("project list").await[0], json!({"approvers": null}));
}

#[tokio::test]
async fn other_stale_forms_are_refused_too() {
    let team = Team::start().await;
    let (mut owner, project) = (team.server.owner().await, team.project_page().await);
    owner.invite("approver", "Bo").await;
    let role = format!("/people/{}/role", team.person_id("Bo").await);
    for (page, action, theirs, ours, change) in [
        (
            project.as_str(),
            format!("{project}/rename").as_str(),
            ("name", "theirs"),
            ("name", "ours"),
            "now named theirs",
        ),
        ("/workspace", "/workspace/retention", ("days", "90"), ("days", "1"), "kept for 90 days"),
        ("/people", &role, ("role", "admin"), ("role", "owner"), "Bo is now an admin"),
    ] {
        let stale = owner.get(page).await.form(action);
        assert_eq!(owner.post(action, &[theirs]).await.status, 303);
        let refused = owner.submit(action, &stale, &[ours]).await;
        assert!(refused.status == 409 && refused.body.contains(change), "{refused:?}");
    }
}

#[tokio::test]
async fn an_error_is_shown_in_its_form_with_what_was_typed() {
    let team = Team::start().await;
    let (mut owner, project) = (team.server.owner().await, team.project_page().await);
    let long = "n".repeat(101);
    for (action, field, typed, cause) in [
        ("/projects", "name", "default", "exists already"),
        (&format!("{project}/rename"), "name", &long, "at most 100"),
        (&format!("{project}/keys"), "name", &long, "at most 100"),
        (&format!("{project}/webhooks"), "url", "ftp://example.com/", "http"),
        (&format!("{project}/policy"), "quorum", "21", "from 1 to 20"),
        ("/workspace/retention", "days", "0", "Retention must be"),
    ] {
        let page = owner.post(action, &[(field, typed)]).await;
        assert!(page.form(action).contains(&(field.into(), typed.into())), "{action}: {page:?}");
        assert_says(page.between("role=\"alert\"", "</div>"), cause);
    }
    let wrong =
        owner.post("/account/password", &[("current", "a wrong guess"), ("password", "a new secret")]).await;
    assert!(wrong.body.contains("Account</h1>") && !wrong.body.contains("a new secret"));
    for (path, status, says) in [
        ("/nothing", 404, "no such page"),
        (&format!("{project}/keys"), 405, "does not take that kind of request"),
    ] {
        let page = owner.get(path).await;
        assert!(page.status == status && page.body.contains(says), "{page:?}");
    }
    assert_says(Browser::new(&team.server.url).get("/login").await.body, "reset-password");
}

#[tokio::test]
async fn a_form_that_is_sent_again_acts_once_on_any_replica() {
    let team = Team::start().await;
    let (mut owner, project) = (team.server.owner().await, team.project_page().await);
    let mut elsewhere = owner.clone();
    let replica = team.world.serve("decisionping").await;
    elsewhere.url = replica.url.clone();
    for (action, field, count) in [
        ("keys", ("name", "ci"), "SELECT id FROM dp_keys WHERE label = 'ci'"),
        ("webhooks", ("url", "http://localhost:9/"), "SELECT id FROM dp_webhooks"),
    ] {
        let (action, mut twin) = (format!("{project}/{action}"), owner.clone());
        let (form, changes) = (owner.get(&project).await.form(&action), [field]);
        let (first, second) =
            tokio::join!(owner.submit(&action, &form, &changes), twin.submit(&action, &form, &changes));
        assert_eq!(first.secret(), second.secret());
        let third = elsewhere.submit(&action, &form, &changes).await;
        assert_says(elsewhere.follow(third).await.body, "done already");
        assert_eq!(team.world.database.column(count).await.len(), 1);
    }
}

#[tokio::test]
async fn a_second_press_of_set_up_shows_the_same_key() {
    let world = crate::world();
    let server = world.serve("decisionping").await;
    let link = server.process.word_after("Set up:     ").await;
    let form = Browser::new(&link).get("").await.form("/setup");
    let press = async || {
        let mut browser = Browser::new(&server.url);
        let key = browser.submit("/setup", &form, &[("email", OWNER), ("password", PASSWORD)]).await.secret();
        (key, browser.get("/inbox").await.status)
    };
    let (first, second) = tokio::join!(press(), press());
    assert_eq!((first.1, &first), (200, &second));
}
