//! What `web-ui` exported in release 0.1.0.

mod page {
    implements!(web_ui::Page: Send, Sync);
    fn new(product: &'static str, title: impl Into<String>, assets: impl Into<String>) {
        let _: web_ui::Page = web_ui::Page::new(product, title, assets);
    }
    fn link(it: web_ui::Page, label: &'static str, href: impl Into<String>, current: bool) {
        let _: web_ui::Page = web_ui::Page::link(it, label, href, current);
    }
    fn account(it: web_ui::Page, html: String) {
        let _: web_ui::Page = web_ui::Page::account(it, html);
    }
    fn script(it: web_ui::Page, file: &'static str) {
        let _: web_ui::Page = web_ui::Page::script(it, file);
    }
    fn stylesheet(it: web_ui::Page, file: &'static str) {
        let _: web_ui::Page = web_ui::Page::stylesheet(it, file);
    }
    fn respond(it: web_ui::Page, content: askama::Result<String>) {
        let _: axum::response::Response = web_ui::Page::respond(it, content);
    }
}

fn assets<S: Clone + Send + Sync + 'static>(prefix: &str) {
    let _: axum::Router<S> = web_ui::assets::<S>(prefix);
}
fn script<S: Clone + Send + Sync + 'static>(source: &'static str) {
    let _: axum::routing::MethodRouter<S> = web_ui::script::<S>(source);
}
fn stylesheet<S: Clone + Send + Sync + 'static>(source: &'static str) {
    let _: axum::routing::MethodRouter<S> = web_ui::stylesheet::<S>(source);
}
async fn security_headers(response: axum::response::Response) {
    let _: axum::response::Response = crate::sendable(web_ui::security_headers(response)).await;
}
fn is_cross_site(headers: &axum::http::HeaderMap) {
    let _: bool = web_ui::is_cross_site(headers);
}

mod session_cookie {
    implements!(web_ui::SessionCookie: Send, Sync);
    fn fields(it: web_ui::SessionCookie) {
        let web_ui::SessionCookie { name, path, lifetime_seconds } = it;
        let _: &'static str = name;
        let _: &'static str = path;
        let _: u32 = lifetime_seconds;
    }
    fn read<'h>(it: &web_ui::SessionCookie, headers: &'h axum::http::HeaderMap) {
        let _: Option<&'h str> = web_ui::SessionCookie::read(it, headers);
    }
    fn write(
        it: &web_ui::SessionCookie,
        site: &mcp_core::http::Site,
        value: Option<&str>,
        response: axum::response::Response,
    ) {
        let _: axum::response::Response = web_ui::SessionCookie::write(it, site, value, response);
    }
}
