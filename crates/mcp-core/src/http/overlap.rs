//! Finding out, when domains are mounted, that their routes cannot share a router.

use std::panic::{AssertUnwindSafe, catch_unwind};

use axum::Router;
use axum::routing::{get, post};

use super::{MCP_PATHS, probes};
use crate::{Domain, MountError};

/// axum neither lists a router's paths nor returns an error for a clash, so this tries the merge and catches its
/// panic. The program's panic hook still sees that.
pub(crate) fn check(domains: &[Domain]) -> Result<(), MountError> {
    let mut routers = domains
        .iter()
        .flat_map(|domain| domain.routers().map(|(routes, _)| (domain.name, routes)))
        .peekable();
    if routers.peek().is_none() {
        return Ok(());
    }
    let own =
        MCP_PATHS.map(|path| (path, post(()))).into_iter().chain(probes::PATHS.map(|path| (path, get(()))));
    let own = own.fold(Router::new(), |router, (path, handler)| router.route(path, handler));
    let merged = routers.try_fold(own, |merged, (domain, routes)| {
        catch_unwind(AssertUnwindSafe(|| merged.merge(routes.clone()))).map_err(|panic| {
            let cause =
                panic.downcast_ref::<String>().map(String::as_str).or(panic.downcast_ref::<&str>().copied());
            MountError::OverlappingRoutes { domain, cause: cause.unwrap_or_default().to_owned() }
        })
    });
    merged.map(drop)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Server;

    fn mount(first: Router, second: Router) -> Result<Server, MountError> {
        Server::new("test", "1", [Domain::new("first").api(first), Domain::new("second").pages(second)])
    }

    #[test]
    fn routes_that_overlap_are_refused_with_their_domain_and_path() {
        let at = |path| Router::new().route(path, get(()));
        for (first, second) in [("/a", "/a"), ("/a/{id}", "/a/{name}"), ("/a", "/healthz")] {
            let refusal = mount(at(first), at(second)).err().unwrap().to_string();
            assert!(refusal.contains("`second`") && refusal.contains(second), "{refusal}");
        }
        assert!(mount(at("/a"), Router::new().route("/a", post(())).route("/b", get(()))).is_ok());
    }
}
