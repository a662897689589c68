//! Who is calling, and which domains they may reach.

use std::sync::Arc;

/// An authenticated party. Cheap to clone.
#[derive(Clone, Debug)]
pub struct Caller(Arc<Identity>);

#[derive(Debug)]
struct Identity {
    id: String,
    name: String,
    reach: Reach,
    operator: bool,
}

#[derive(Debug)]
enum Reach {
    Everything,
    Domains(Vec<String>),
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
        Self(Arc::new(Identity { id: id.into(), name: name.into(), reach, operator: false }))
    }

    /// The user of this machine: stdio, a command, or HTTP with authentication off.
    pub fn local() -> Self {
        let (id, name) = (Self::LOCAL.into(), Self::LOCAL.into());
        Self(Arc::new(Identity { id, name, reach: Reach::Everything, operator: true }))
    }

    pub(crate) fn token(domains: Vec<String>) -> Self {
        let (id, name) = ("token".into(), "token".into());
        Self(Arc::new(Identity { id, name, reach: Reach::Domains(domains), operator: true }))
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
