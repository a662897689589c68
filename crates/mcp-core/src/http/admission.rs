//! The tower layer before every route but the probes: names, caller, scope, size and limits, in that order.

use std::convert::Infallible;
use std::panic::AssertUnwindSafe;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Instant;

use axum::body::{Body, HttpBody};
use axum::extract::{MatchedPath, Request};
use axum::http::request::Parts;
use axum::http::{HeaderMap, StatusCode};
use axum::response::Response;
use axum::routing::Route;
use futures::FutureExt;
use futures::future::BoxFuture;
use http_body_util::BodyExt;
use tower::{Layer, Service, ServiceExt};

use super::limits::{Limits, Permit, WorkPermit};
use super::transfer;
use super::{Authenticator, HttpSettings, Refusal, RenderRefusal, Shutdown, Site, auth, body, site};
use crate::{Caller, Server, rpc};

type Permits = (Option<Permit>, Option<WorkPermit>, Option<body::Reserved>);

pub(super) struct Admission {
    pub server: Server,
    pub settings: HttpSettings,
    pub authenticators: Vec<Box<dyn Authenticator>>,
    pub everyone_is_local: bool,
    pub limits: Arc<Limits>,
    pub shutdown: Shutdown,
}

#[derive(Clone, Copy, PartialEq)]
pub(crate) enum RouteKind {
    Mcp,
    Api(&'static str),
    Transfer(&'static str),
    Page,
}

#[derive(Clone)]
pub(super) struct RouteGuard {
    pub admission: Arc<Admission>,
    pub kind: RouteKind,
    pub render: RenderRefusal,
    pub max_body: usize,
}

/// A route behind its guard. axum clones it for each request, so all of it is shared.
#[derive(Clone)]
pub(super) struct Guarded(Arc<(RouteGuard, Route)>);

impl Layer<Route> for RouteGuard {
    type Service = Guarded;

    fn layer(&self, route: Route) -> Guarded {
        Guarded((self.clone(), route).into())
    }
}

impl Service<Request> for Guarded {
    type Response = Response;
    type Error = Infallible;
    type Future = BoxFuture<'static, Result<Response, Infallible>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Infallible>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request) -> Self::Future {
        Box::pin(admit(self.clone(), request))
    }
}

async fn admit(guarded: Guarded, request: Request) -> Result<Response, Infallible> {
    let (guard, next) = &*guarded.0;
    let (route, started) = (request.extensions().get::<MatchedPath>().cloned(), Instant::now());
    let response = match guard.kind {
        RouteKind::Transfer(_) => {
            Box::pin(transfer::with_streamed_body(request, |request| respond(guard, request, next))).await
        }
        _ => respond(guard, request, next).await,
    };
    if let (RouteKind::Api(domain) | RouteKind::Transfer(domain), Some(route)) = (guard.kind, route) {
        guard.admission.server.0.metrics.record_api_call(
            domain,
            route.as_str(),
            response.status().as_u16(),
            started.elapsed(),
        );
    }
    Ok(response)
}

async fn respond(guard: &RouteGuard, request: Request, next: &Route) -> Response {
    let refusal = match guard.admission.check(request, guard.kind, guard.max_body).await {
        Err(refusal) => refusal,
        Ok((request, permit)) => match AssertUnwindSafe(next.clone().oneshot(request)).catch_unwind().await {
            Ok(Ok(response)) => return hold_until_sent(response, permit),
            Err(_) => Refusal::new(
                StatusCode::INTERNAL_SERVER_ERROR,
                "internal",
                "The request failed unexpectedly.",
            ),
        },
    };
    guard.admission.server.0.metrics.record_refusal(refusal.code);
    refusal.respond(guard.render)
}

impl Admission {
    async fn check(
        &self,
        request: Request,
        kind: RouteKind,
        max_body: usize,
    ) -> Result<(Request, Permits), Refusal> {
        let (mut parts, body) = request.into_parts();
        site::check_names(&parts, &self.settings)?;
        if kind != RouteKind::Mcp {
            parts.extensions.insert(self.shutdown.clone());
        }
        if kind == RouteKind::Page {
            let site = Site::of(&parts, &self.settings);
            parts.extensions.insert(site);
            return Ok((
                Request::from_parts(
                    parts,
                    body::read(body, max_body, || self.limits.room_for(None)).await?.into(),
                ),
                (None, None, None),
            ));
        }
        let caller = self.identify(&parts.headers).await.inspect_err(|refusal| {
            if refusal.status == StatusCode::UNAUTHORIZED {
                log_refused_credential(&parts, &self.settings, &refusal.message);
            }
        })?;
        if let RouteKind::Api(domain) | RouteKind::Transfer(domain) = kind
            && !caller.may_use(domain)
        {
            log_refused_credential(
                &parts,
                &self.settings,
                &format!("{} lacks the scope {domain}", caller.name()),
            );
            return Err(Refusal::forbidden(format!("This credential does not reach {domain}.")));
        }
        if let RouteKind::Transfer(_) = kind {
            let permit = self.limits.acquire(&caller)?;
            let room =
                Box::pin(body::reserve(self.limits.room_for(Some(&caller)), body::MAX_BODY_BYTES)).await?;
            parts.extensions.insert(caller);
            return Ok((Request::from_parts(parts, body), (Some(permit), None, Some(room))));
        }
        let body = body::read(body, max_body, || self.limits.room_for(Some(&caller))).await?;
        body::check_values(&body)?;
        let permit = match self.limits.acquire(&caller) {
            Ok(permit) => Some(permit),
            // Cancelling is how a caller at its limit gets back under it.
            Err(_) if kind == RouteKind::Mcp && is_cancellation(&body) => None,
            Err(refusal) => return Err(refusal),
        };
        let work =
            matches!(kind, RouteKind::Api(_)).then(|| self.limits.acquire_work(&caller)).transpose()?;
        parts.extensions.insert(caller);
        Ok((Request::from_parts(parts, body.into()), (permit, work, None)))
    }

    async fn identify(&self, headers: &HeaderMap) -> Result<Caller, Refusal> {
        if self.everyone_is_local {
            return Ok(Caller::local());
        }
        let credential = auth::bearer(headers)
            .ok_or_else(|| Refusal::unauthorized("Send a credential as `Authorization: Bearer ...`."))?;
        for authenticator in &self.authenticators {
            let caller = authenticator.authenticate(credential).await;
            let unavailable =
                |cause| Refusal::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", format!("{cause}"));
            if let Some(caller) = caller.map_err(unavailable)? {
                return Ok(caller);
            }
        }
        let reason =
            self.authenticators.iter().find_map(|authenticator| authenticator.explain_refusal(credential));
        Err(Refusal::unauthorized(
            reason.as_deref().unwrap_or("The credential is wrong or has been revoked."),
        ))
    }
}

pub(super) fn log_refused_credential(request: &Parts, settings: &HttpSettings, reason: &str) {
    let client = Site::of(request, settings).client.map(tracing::field::display);
    tracing::info!(client, path = request.uri.path(), reason, "refused a credential");
}

fn is_cancellation(body: &[u8]) -> bool {
    body.len() < 4096
        && serde_json::from_slice(body).is_ok_and(|message| rpc::cancelled_request(&message).is_some())
}

/// A streamed reply is a call that is still running, so it keeps its permits.
fn hold_until_sent(response: Response, permit: Permits) -> Response {
    if response.body().size_hint().exact().is_some() {
        return response;
    }
    response.map(|body| {
        Body::new(body.map_frame(move |frame| {
            let _held = &permit;
            frame
        }))
    })
}
