//! The requests that a principal may see and answer.

use super::Principal;
use crate::audit::Event;
use crate::directory::approvers::Approvers;
use crate::directory::projects::ProjectRow;
use crate::directory::roles::Permission;
use crate::files::File;
use crate::model::{Kind, Problem, ProjectId, Reply, RequestId, Result};
use crate::requests::answers::Answered;
use crate::requests::answers::Given;
use crate::requests::history::{Filter, Scope};
use crate::requests::inbox::Inbox;
use crate::requests::record::{Record, RequestRow};
use crate::requests::values::Revision;

impl Principal {
    /// Admins see what they cannot answer, since they run the workspace.
    fn may_see(&self, approvers: &Approvers) -> bool {
        self.may(Permission::SeeAllRequests) || approvers.include(self.member.id)
    }

    pub fn may_answer(&self, request: &RequestRow) -> bool {
        request.is_pending() && request.content.kind != Kind::Unknown && request.is_for(self.member.id)
    }

    /// The projects whose requests this principal may see.
    pub async fn visible_projects(&self) -> Result<Vec<ProjectRow>> {
        let mut projects = self.services.directory.projects(self.workspace()).await?;
        projects.retain(|project| self.may_see(&project.approvers));
        Ok(projects)
    }

    /// The projects in use whose requests this principal may answer, and the inbox of the `wanted` among them.
    pub async fn inbox(&self, wanted: impl Fn(&ProjectRow) -> bool) -> Result<(Vec<ProjectRow>, Inbox)> {
        let mut projects = self.services.directory.projects(self.workspace()).await?;
        projects.retain(|project| project.approvers.include(self.member.id) && project.archived_at.is_none());
        let ids = projects.iter().filter(|project| wanted(project)).map(|project| project.id).collect();
        Ok((
            projects,
            Inbox { workspace: self.workspace(), projects: Some(ids), person: Some(self.member.id) },
        ))
    }

    pub async fn request(&self, id: RequestId) -> Result<Record> {
        let record = self.services.requests.record(id).await?;
        self.must_own(record.row.workspace_id, "request")?;
        self.may_see(&record.row.approvers).then_some(record).ok_or_else(|| Problem::no_such("request"))
    }

    pub async fn attachment(&self, id: RequestId, index: usize) -> Result<(RequestRow, File)> {
        let request = self.request(id).await?.row;
        let file = self.services.files.attached(id, &request.content.details.attachments, index).await?;
        Ok((request, file))
    }

    /// The request with its events, oldest first.
    pub async fn timeline(&self, id: RequestId) -> Result<(Record, Vec<Event>)> {
        Ok((self.request(id).await?, self.services.audit.timeline(id).await?))
    }

    /// Those of `ids` that this principal may see, whatever has become of them.
    pub async fn requests_among(&self, ids: &[RequestId]) -> Result<Vec<RequestRow>> {
        let mut requests = self.services.requests.requests_in(self.workspace(), ids).await?;
        requests.retain(|request| self.may_see(&request.approvers));
        Ok(requests)
    }

    /// A filter for all that this principal may see, in one project or in the workspace.
    pub async fn history_filter(&self, project: Option<ProjectId>, limit: u32) -> Result<Filter> {
        let scope = match project {
            Some(id) => Scope::Project(self.load_project(&mut self.services.db.read().await?, id).await?.id),
            None => Scope::Workspace(self.workspace()),
        };
        let projects = self.services.directory.projects(self.workspace()).await?;
        let hidden = projects.iter().filter(|project| !self.may_see(&project.approvers));
        Ok(Filter { hidden: hidden.map(|project| project.id).collect(), ..Filter::new(scope, limit) })
    }

    /// The same, for a file to take away.
    pub async fn export_filter(&self, project: Option<ProjectId>, limit: u32) -> Result<Filter> {
        self.require(Permission::ExportHistory)?;
        self.history_filter(project, limit).await
    }

    /// Whether the person may answer is checked with the answer itself, as on every channel.
    pub async fn answer(&self, id: RequestId, channel: &'static str, reply: Reply) -> Result<Answered> {
        self.answer_having_seen(id, channel, reply, None).await
    }

    /// `seen` is the revision of the values that the person was shown.
    pub async fn answer_having_seen(
        &self,
        id: RequestId,
        channel: &'static str,
        reply: Reply,
        seen: Option<Revision>,
    ) -> Result<Answered> {
        self.services.requests.answer(Given { id, person: self.member.id, channel, reply, seen }).await
    }
}
