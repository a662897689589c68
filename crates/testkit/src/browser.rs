//! A browser without JavaScript: it keeps a cookie and sends forms.

use reqwest::header::HeaderMap;
use reqwest::{Method, RequestBuilder};

use crate::http_client;

#[derive(Clone)]
pub struct Browser {
    pub url: String,
    pub cookie: String,
    pub csrf: String,
    http: reqwest::Client,
}

#[derive(Debug)]
pub struct PageReply {
    pub status: u16,
    pub headers: HeaderMap,
    pub body: String,
}

impl PageReply {
    /// The text between `start` and the next `end`.
    #[track_caller]
    pub fn between(&self, start: &str, end: &str) -> String {
        let found = self.body.split_once(start).and_then(|(_, rest)| rest.split_once(end));
        found.unwrap_or_else(|| panic!("no {start:?} in {self:#?}")).0.to_owned()
    }

    /// The key, link or secret that a page shows once.
    pub fn secret(&self) -> String {
        self.between("id=\"secret\">", "<")
    }

    /// The fields that a browser would send from the form whose action ends in `action`, were nothing changed.
    #[track_caller]
    pub fn form(&self, action: &str) -> Vec<(String, String)> {
        let form = self.between(&format!("{action}\">"), "</form>");
        let attribute = |tag: &str, name: &str| {
            let value = tag.split_once(&format!(" {name}=\""))?.1.split_once('"')?.0;
            Some(value.replace("&#38;", "&"))
        };
        let inputs = form.split("<input").skip(1).filter_map(|rest| Some(rest.split_once('>')?.0));
        let is_sent =
            |tag: &&str| tag.contains(" checked") || !(tag.contains("checkbox") || tag.contains("radio"));
        let field = |tag| Some((attribute(tag, "name")?, attribute(tag, "value").unwrap_or("on".into())));
        inputs.filter(is_sent).filter_map(field).collect()
    }

    pub fn location(&self) -> &str {
        self.headers.get("location").map_or("", |location| location.to_str().unwrap())
    }
}

impl Browser {
    pub fn new(url: &str) -> Self {
        Self { url: url.into(), cookie: String::new(), csrf: String::new(), http: http_client() }
    }

    pub async fn signed_in(url: &str, email: &str, password: &str) -> Self {
        let mut browser = Self::new(url);
        assert_eq!(browser.post("/login", &[("email", email), ("password", password)]).await.status, 303);
        browser.get("/inbox").await;
        browser
    }

    /// Invites someone, and returns their browser.
    pub async fn invite(&mut self, role: &str, name: &str) -> Self {
        let link = self.post("/people/invite", &[("role", role)]).await.secret();
        let (mut guest, email) = (Self::new(&self.url), format!("{name}@example.com"));
        let form = [
            ("token", link.rsplit_once('=').unwrap().1),
            ("name", name),
            ("email", &email),
            ("password", crate::PASSWORD),
        ];
        assert_eq!(guest.post("/invite", &form).await.status, 303);
        guest.get("/inbox").await;
        guest
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url)).header("cookie", &self.cookie)
    }

    pub fn form(&self, path: &str, fields: &[(&str, &str)]) -> RequestBuilder {
        self.request(Method::POST, path).form(&[fields, &[("csrf", &self.csrf)]].concat())
    }

    pub async fn get(&mut self, path: &str) -> PageReply {
        self.send(self.request(Method::GET, path)).await
    }

    pub async fn post(&mut self, path: &str, fields: &[(&str, &str)]) -> PageReply {
        self.send(self.form(path, fields)).await
    }

    /// Sends a page's own `form`, with `changes` in place of the fields of their names.
    pub async fn submit(
        &mut self,
        path: &str,
        form: &[(String, String)],
        changes: &[(&str, &str)],
    ) -> PageReply {
        let kept = form.iter().map(|(name, value)| (name.as_str(), value.as_str()));
        let kept = kept.filter(|(name, _)| changes.iter().all(|(changed, _)| changed != name));
        let fields: Vec<_> = kept.chain(changes.iter().copied()).collect();
        self.send(self.request(Method::POST, path).form(&fields)).await
    }

    /// The page that a redirect leads to.
    pub async fn follow(&mut self, redirect: PageReply) -> PageReply {
        assert_eq!(redirect.status, 303, "{redirect:#?}");
        self.get(redirect.location()).await
    }

    pub async fn answer(&mut self, request: &str, fields: &[(&str, &str)]) -> PageReply {
        self.post(&format!("/requests/{request}/answer"), fields).await
    }

    pub async fn send(&mut self, request: RequestBuilder) -> PageReply {
        let response = request.send().await.unwrap();
        let (status, headers) = (response.status().as_u16(), response.headers().clone());
        let is_stream = headers.get("content-type").is_some_and(|kind| kind == "text/event-stream");
        let page = PageReply {
            status,
            headers,
            body: if is_stream { String::new() } else { response.text().await.unwrap() },
        };
        if let Some(cookie) = page.headers.get("set-cookie") {
            self.cookie = cookie.to_str().unwrap().split(';').next().unwrap().to_owned();
        }
        if page.body.contains("name=\"csrf\"") {
            self.csrf = page.between("name=\"csrf\" value=\"", "\"");
        }
        page
    }
}
