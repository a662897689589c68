//! Against a real mail server. `cargo test -- --ignored` runs these, once `mailpit` is on the PATH.

use serde_json::{Value, json};
use testkit::{
    Browser, Mailpit, OWNER, PASSWORD, World, assert_has, assert_says, eventually, restartable_port, text,
};

use super::{APPROVE, Team};

async fn team_with(mut world: World, flags: &str) -> (Team, Mailpit) {
    let mailpit = Mailpit::start(&mut world, flags).await;
    (subscribed(world).await, mailpit)
}

async fn subscribed(world: World) -> Team {
    let team = Team::in_world(world).await;
    team.world.operate("chat add email --person Olga").await;
    team
}

/// From its plain and its HTML part.
fn links(message: &Value) -> Vec<String> {
    let words = [&message["Text"], &message["HTML"]].map(text).join(" ");
    words.split([' ', '\r', '\n', '"']).filter(|word| word.starts_with("http://")).map(Into::into).collect()
}

#[tokio::test]
#[ignore = "needs mailpit"]
async fn a_question_its_reminder_and_its_outcome_are_one_thread_whose_links_change_nothing() {
    let (team, mailpit) = team_with(crate::world(), "").await;
    let mut owner = team.server.owner().await;
    let mut second = owner.invite("approver", "Ben").await;
    team.world.operate("project set default --remind-after 1 --quorum 2").await;
    let id = team.agent.ask("Deploy?", json!({"kind": "confirmation", "message": "It is Friday."})).await;
    let (first, reminder) =
        (mailpit.message("Question from default/default").await, mailpit.message("Reminder from").await);
    assert_has(
        &first,
        json!({"Subject": "Deploy?", "To": [{"Address": OWNER}], "Headers": {"Auto-Submitted": ["auto-generated"]}}),
    );
    assert_says(&first["HTML"], "It is Friday.");
    assert_eq!(links(&first), [format!("{}/requests/{id}", team.server.url).as_str(); 2]);

    let events = "SELECT action FROM dp_events WHERE action NOT IN ('reminded', 'delivered')";
    let before = team.world.database.column(events).await;
    for link in links(&first) {
        let path = link.strip_prefix(&team.server.url).unwrap();
        assert_eq!(owner.get(path).await.status, 200);
        assert!(Browser::new(&team.server.url).get(path).await.location().starts_with("/login"));
    }
    assert_eq!(team.world.database.column(events).await, before);

    owner.answer(&id, APPROVE).await;
    second.answer(&id, APPROVE).await;
    let outcome = mailpit.message("Approved by Olga, Ben").await;
    let thread = json!([format!("<{}>", text(&first["MessageID"]))]);
    for later in [reminder, outcome] {
        assert_has(
            &later,
            json!({"Subject": "Re: Deploy?", "Headers": {"In-Reply-To": thread, "References": thread}}),
        );
    }
    let is_news = |message: &&Value| !text(&message["Text"]).contains("Open it to answer");
    assert_eq!(mailpit.messages().await.iter().filter(is_news).count(), 1, "the first approval is no news");
}

#[tokio::test]
#[ignore = "needs mailpit"]
async fn an_agents_text_stays_text_in_headers_and_bodies() {
    let (team, mailpit) = team_with(crate::world(), "").await;
    let long = "Да? ".repeat(40) + "=?x?=";
    for (title, subject) in [
        ("A\r\nBcc: other@example.com", "A Bcc: other@example.com"),
        ("=?utf-8?q?Approved?=", "=?utf-8?q?Approved?="),
        ("<b>部署</b> & <script>", "<b>部署</b> & <script>"),
        (&long, &long),
    ] {
        let id =
            team.agent.ask(title, json!({"kind": "confirmation", "message": "<img src=x>\n.\nQUIT"})).await;
        let message = mailpit.message(&id).await;
        assert_has(&message, json!({"Subject": subject, "Bcc": [], "To": [{"Address": OWNER}]}));
        assert_says(text(&message["Text"]), "<img src=x>\r\n.\r\nQUIT");
        assert!(
            ["<img", "<b>", "<script"].iter().all(|tag| !text(&message["HTML"]).contains(tag)),
            "{message}"
        );
    }
}

#[tokio::test]
#[ignore = "needs mailpit"]
async fn a_failure_shows_its_cause_and_is_repeated_only_if_it_may_pass() {
    let (team, mailpit) = team_with(crate::world(), "").await;
    let failure = async |title| {
        let id = team.agent.ask(title, json!({"kind": "text"})).await;
        let delivery = async || Some(team.agent.request_now(&id).await["deliveries"][0].take());
        (eventually("a failure", async || delivery().await.filter(|one| one["error"].is_string())).await, id)
    };
    mailpit.refuse_recipients(Some(550)).await;
    let (refused, _) = failure("Refused").await;
    assert_eq!(refused["status"], "failed");
    assert_says(&refused["error"], "the mail server refused it: 550");
    mailpit.refuse_recipients(Some(451)).await;
    let (deferred, id) = failure("Deferred").await;
    assert_says(&deferred["error"], "the mail server put it off: 451");
    mailpit.refuse_recipients(None).await;
    team.delivery(&id, "sent").await;
    assert_has(&mailpit.messages().await.into(), json!([{"Subject": "Deferred"}]));

    let port = mailpit.smtp_port;
    drop(mailpit);
    let (dead, id) = failure("Dead").await;
    assert_says(&dead["error"], &format!("cannot talk to the mail server at 127.0.0.1:{port}"));
    assert_says(
        team.world.run("doctor decisionping").await.exits(1).stdout,
        "cannot talk to the mail server",
    );
    let _mailpit = Mailpit::start_on(port, &team.world, "").await;
    team.delivery(&id, "sent").await;
}

#[tokio::test]
#[ignore = "needs mailpit"]
async fn starttls_checks_the_certificate_and_the_password_is_never_shown() {
    let mut world = crate::world();
    let request = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -days 2";
    for line in [
        format!("{request} -subj /CN=ca -keyout ca.key -out ca.crt"),
        format!(
            "{request} -subj /CN=mail -keyout mail.key -out mail.crt -CA ca.crt -CAkey ca.key -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE"
        ),
    ] {
        assert!(world.command("openssl").args(line.split(' ')).output().await.unwrap().status.success());
    }
    world.write("users", "ann:s3cret/word\n");
    let flags =
        "--smtp-tls-cert mail.crt --smtp-tls-key mail.key --smtp-require-starttls --smtp-auth-file users";
    let mailpit = Mailpit::start(&mut world, flags).await;
    let plain = Mailpit::start_on(restartable_port(), &world, "").await;
    let url = |password, server: &Mailpit| {
        format!("smtp://ann:{password}@127.0.0.1:{}?tls=required", server.smtp_port)
    };
    world.set("MCPD_DECISIONPING__EMAIL__SMTP_URL", "env:SMTP").set("SMTP", &url("s3cret%2Fword", &mailpit));
    let trusting = world.with("SSL_CERT_FILE", world.path("ca.crt").to_str().unwrap());
    let chat = world.operate("chat add email --person Ann --address ann@example.com").await;
    for (world, cause) in [
        (world, "certificate"),
        (trusting.with("SMTP", &url("s3cret", &mailpit)), "535"),
        (trusting.with("SMTP", &url("s3cret", &plain)), "offers no encryption"),
    ] {
        let report = world.run("doctor decisionping").await.exits(1);
        assert_says(&report.stdout, cause);
        assert!(!(report.stdout + &report.stderr).contains("s3cret"));
    }
    trusting.operate(&format!("chat test {}", text(&chat["id"]))).await;
    assert_eq!(mailpit.message("Test message from").await["Username"], "ann");
}

#[tokio::test]
async fn bad_settings_are_named_and_never_quoted() {
    let world = crate::world();
    for (settings, cause) in [
        (
            json!({"email": {"smtp_url": "smtp://ann:s3cret@mail:587", "from": "a@example.com"}}),
            "email.smtp_url: has a password",
        ),
        (json!({"email": {"smtp_url": "env:UNSET", "from": "a@example.com"}}), "UNSET"),
        (
            json!({"email": {"smtp_url": "mail.example.com:25", "from": "a@example.com"}}),
            "email.smtp_url: must",
        ),
        (json!({"email": {"smtp_url": "smtp://127.0.0.1:9"}}), "email.from: must"),
        (json!({"ntfy": {"url": "http://127.0.0.1:9?auth=s3cret"}}), "ntfy.url: must"),
    ] {
        world.write(".config/mcpd/mcpd.yaml", json!({"decisionping": settings}).to_string());
        assert!(!world.run("decisionping chat list").await.fails_with(cause).stderr.contains("s3cret"));
    }
}

#[tokio::test]
#[ignore = "needs mailpit"]
async fn a_flood_of_notifications_becomes_a_few_digests_and_no_question_waits_for_one() {
    let (team, mailpit) = team_with(crate::world(), "").await;
    let notify = async |number| team.agent.call("notify", json!({"title": format!("Step {number}.")})).await;
    for number in 0..150 {
        notify(number).await;
    }
    mailpit.message("Step 149.").await;
    let messages = mailpit.messages().await;
    let all: String = messages.iter().map(|message| text(&message["Text"])).collect();
    assert!((0..150).all(|number| all.matches(&format!("Step {number}.")).count() == 1));
    assert!(messages.len() < 12, "{} e-mails", messages.len());

    let recorded = "SELECT id FROM dp_outbox WHERE status <> 'sent'";
    eventually("every delivery", async || {
        team.world.database.column(recorded).await.is_empty().then_some(())
    })
    .await;
    let an_hour = "UPDATE dp_leases SET expires_at = expires_at + 3600000, term_ms = 7200000 WHERE name LIKE '% digest'";
    team.world.database.execute(an_hour).await;
    let held = notify(150).await;
    team.delivery(&team.agent.ask("Deploy?", json!({"kind": "text"})).await, "sent").await;
    team.delivery(text(&held["requestId"]), "queued").await;
    team.server.stop().await;
    mailpit.message("Step 150.").await;
}

#[tokio::test]
#[ignore = "needs mailpit"]
async fn an_invitation_and_a_lost_password_go_by_links_that_work_once_and_not_by_being_fetched() {
    let (team, mailpit) = team_with(crate::world(), "").await;
    let (mut owner, mut guest) = (team.server.owner().await, Browser::new(&team.server.url));
    let invited = owner.post("/people/invite", &[("role", "admin"), ("email", "Ben@Example.com")]).await;
    assert_says(&invited.body, "It has been sent to ben@example.com.");
    assert_eq!(
        links(&mailpit.message("Olga invites you to the workspace default, as an admin").await)[0],
        invited.secret()
    );

    let mut pages = Vec::new();
    for email in ["nobody@example.com", OWNER, OWNER, OWNER, OWNER] {
        pages.push(guest.post("/forgot", &[("email", email)]).await.body);
    }
    assert!(pages.iter().all(|page| *page == pages[0]));
    let resets = async || {
        let mut messages = mailpit.messages().await;
        messages.retain(|message| text(&message["Subject"]).contains("password"));
        messages
    };
    let sent = eventually("three links", async || Some(resets().await).filter(|sent| sent.len() == 3)).await;
    let [first, other] = [&sent[0], &sent[1]].map(|message| links(message)[0].replace(&team.server.url, ""));
    for _ in 0..2 {
        assert_eq!(guest.get(&first).await.status, 200);
    }
    assert_eq!(owner.get("/inbox").await.status, 200);
    let token = first.rsplit_once('=').unwrap().1;
    assert_says(guest.post("/reset", &[("token", token), ("password", "short")]).await.body, "at least 8");
    assert_eq!(
        guest.post("/reset", &[("token", token), ("password", "a new password")]).await.location(),
        "/inbox"
    );
    assert_eq!(
        [guest.get(&first).await.status, guest.get(&other).await.status, owner.get("/inbox").await.status],
        [404, 404, 303]
    );
    assert_eq!(guest.post("/login", &[("email", OWNER), ("password", PASSWORD)]).await.status, 401);
    assert_eq!(resets().await.len(), 3);
}

#[tokio::test]
#[ignore = "needs mailpit"]
async fn an_outage_uses_up_neither_the_attempts_of_notifications_nor_an_accounts_links() {
    let (team, mailpit) = team_with(crate::world(), "").await;
    mailpit.refuse_recipients(Some(451)).await;
    for number in 0..12 {
        let sent = team.agent.call("notify", json!({"title": format!("Step {number}.")})).await;
        let error = async || {
            team.agent.request_now(text(&sent["requestId"])).await["deliveries"][0].get("error").cloned()
        };
        eventually("a failure", error).await;
    }
    let send_link = format!("decisionping reset-password --email {OWNER} --send-link");
    for _ in 0..4 {
        team.world.run(&send_link).await.fails_with("451");
    }
    mailpit.refuse_recipients(None).await;
    team.world.run(&send_link).await.exits(0);
    // Again and again, since an attempt that is under way sets its own time for the next.
    eventually("an empty queue", async || {
        team.world.database.execute("UPDATE dp_outbox SET due_at = 0").await;
        let queued = team.world.database.column("SELECT status FROM dp_outbox WHERE status = 'queued'").await;
        queued.is_empty().then_some(())
    })
    .await;
    for number in 0..12 {
        mailpit.message(&format!("Step {number}.")).await;
    }
}

#[tokio::test]
async fn an_approver_cannot_have_the_server_write_to_a_stranger() {
    let mut world = crate::world();
    world
        .set("MCPD_DECISIONPING__EMAIL__SMTP_URL", "smtp://127.0.0.1:9")
        .set("MCPD_DECISIONPING__EMAIL__FROM", OWNER);
    let team = Team::in_world(world).await;
    let mut ben = team.server.owner().await.invite("approver", "Ben").await;
    assert_eq!(ben.post("/chats/add", &[("channel", "email"), ("address", OWNER)]).await.status, 403);
    assert_eq!(ben.post("/chats/add", &[("channel", "email")]).await.status, 303);
    assert_eq!(team.world.database.column("SELECT address FROM dp_chats").await, ["ben@example.com"]);
}
