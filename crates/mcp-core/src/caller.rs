//! Who is calling, and which domains they may reach.

use std::any::Any;
use std::sync::{Arc, LazyLock};

use uuid::Uuid;

/// An authenticated party. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Caller(Arc<Identity>);

#[derive(Clone, Debug)]
struct Identity {
    id: String,
    name: String,
    reach: Reach,
    operator: bool,
    claims: Vec<Arc<dyn Any + Send + Sync>>,
}

#[derive(Clone, Debug)]
enum Reach {
    Everything,
    Domains(Vec<String>),
}

/// The [claim](Caller::claim) of a caller that acts as a project, such as the holder of a project's key.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct ProjectClaim {
    pub id: Uuid,
    pub workspace: String,
    pub name: String,
}

impl ProjectClaim {
    pub fn new(id: Uuid, workspace: impl Into<String>, name: impl Into<String>) -> Self {
        Self { id, workspace: workspace.into(), name: name.into() }
    }
}

impl Caller {
    const LOCAL: &str = "local";

    /// A caller that reaches the named domains. `id` is stable and owns the caller's work and limits;
    /// `name` is what people are shown.
    pub fn new(
        id: impl Into<String>,
        name: impl Into<String>,
        domains: impl IntoIterator<Item = impl Into<String>>,
    ) -> Self {
        let reach = Reach::Domains(domains.into_iter().map(Into::into).collect());
        Self(Arc::new(Identity {
            id: id.into(),
            name: name.into(),
            reach,
            operator: false,
            claims: Vec::new(),
        }))
    }

    /// The user of this machine: stdio, a command, or HTTP with authentication off.
    pub fn local() -> Self {
        static LOCAL: LazyLock<Caller> = LazyLock::new(|| {
            let (id, name) = (Caller::LOCAL.into(), Caller::LOCAL.into());
            Caller(Arc::new(Identity {
                id,
                name,
                reach: Reach::Everything,
                operator: true,
                claims: Vec::new(),
            }))
        });
        LOCAL.clone()
    }

    pub(crate) fn token(domains: Vec<String>) -> Self {
        let (id, name) = ("token".into(), "token".into());
        Self(Arc::new(Identity {
            id,
            name,
            reach: Reach::Domains(domains),
            operator: true,
            claims: Vec::new(),
        }))
    }

    /// Adds something that the authenticator knows of this caller, to be read back by its type.
    pub fn with_claim(mut self, claim: impl Any + Send + Sync) -> Self {
        Arc::make_mut(&mut self.0).claims.push(Arc::new(claim));
        self
    }

    pub fn claim<T: Any>(&self) -> Option<&T> {
        self.0.claims.iter().find_map(|claim| claim.downcast_ref())
    }

    pub fn project(&self) -> Option<&ProjectClaim> {
        self.claim()
    }

    pub fn id(&self) -> &str {
        &self.0.id
    }

    pub fn name(&self) -> &str {
        &self.0.name
    }

    pub fn is_local(&self) -> bool {
        matches!(self.0.reach, Reach::Everything)
    }

    /// True for the local user and the holder of the server's token, who run the server.
    pub fn is_operator(&self) -> bool {
        self.0.operator
    }

    pub fn may_use(&self, domain: &str) -> bool {
        match &self.0.reach {
            Reach::Everything => true,
            Reach::Domains(domains) => domains.iter().any(|allowed| allowed == domain),
        }
    }
}
