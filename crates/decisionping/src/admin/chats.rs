//! Linking, testing and unlinking chats.

use super::Principal;
use crate::audit::{self, Action};
use crate::delivery::linking::{self, ChatStatus};
use crate::directory::chats::{Chat, Origin};
use crate::directory::roles::Permission;
use crate::directory::{link_codes, people};
use crate::model::{ChatId, Error, ProjectId, RequestId, Result, text};
use crate::requests::draft::Draft;

const MAX_ADDRESS: usize = 500;

impl Principal {
    /// The groups, and the private chats that this principal may manage.
    pub async fn chats(&self) -> Result<Vec<ChatStatus>> {
        let mut chats = self.services.deliveries.chats(self.workspace()).await?;
        chats.retain(|status| status.chat.person_id.is_none() || self.may_manage(&status.chat));
        Ok(chats)
    }

    /// A code that links a chat to this principal.
    pub async fn link_code(&self) -> Result<String> {
        change!(self, Permission::Answer, |tx, me| link_codes::issue(
            tx,
            &me.member,
            me.issuer(),
            &me.actor()
        )
        .await)
    }

    /// A code for the person of that name, who is made an approver if new.
    pub async fn link_code_for(&self, person: &str) -> Result<String> {
        self.must_be_operator()?;
        let person = person.to_owned();
        change!(self, Permission::ManagePeople, |tx, me| {
            let member = people::find_or_add(tx, me.workspace(), &person, &me.actor()).await?;
            link_codes::issue(tx, &member, None, &me.actor()).await
        })
    }

    /// Gives a person, who is made an approver if new, a private chat on a channel that only sends.
    pub async fn add_chat(&self, person: &str, channel: &'static str, address: &str) -> Result<Chat> {
        self.must_be_operator()?;
        let (person, address) = (person.to_owned(), address.trim().to_owned());
        text::required("address", &address, MAX_ADDRESS)?;
        change!(self, Permission::ManageChats, |tx, me| {
            let member = people::find_or_add(tx, me.workspace(), &person, &me.actor()).await?;
            let mut known = Chat::at(tx, channel, &address).await?;
            known.retain(|chat| chat.workspace_id == me.workspace());
            if let Some(taken) = known.iter().find(|chat| chat.person_id != Some(member.id)) {
                return Err(Error::conflict(format!(
                    "This address is that of {}. Unlink that chat first.",
                    taken.title
                )));
            }
            if let Some(chat) = known.pop().filter(|chat| chat.disabled_reason.is_none()) {
                return Ok(chat);
            }
            let (thread, title) = (String::new(), member.name.clone());
            let origin = Origin { channel, address, thread, title, is_private: true, sender: None };
            let chat = linking::connect(tx, &origin, &member).await?;
            audit::record_admin(tx, me.workspace(), Action::ChatLinked, &me.actor(), &chat.describe())
                .await?;
            Ok(chat)
        })
    }

    /// Returns the chat, and what follows from unlinking it, in sentences.
    pub async fn unlink_chat(&self, id: ChatId) -> Result<(Chat, Vec<String>)> {
        let directory = &self.services.directory;
        let chat = self.managed_chat(id).await?;
        let earlier_warnings = directory.rule_warnings(self.workspace()).await?;
        let unlinked = chat.clone();
        let had_accounts =
            change!(self, Permission::Answer, |tx, me| linking::unlink(tx, &unlinked, &me.actor()).await)?;
        let mut consequences = directory.rule_warnings(self.workspace()).await?;
        consequences.retain(|warning| !earlier_warnings.contains(warning));
        if let Some(person) = chat.person_id.filter(|_| had_accounts) {
            let name = directory.member(self.workspace(), person).await?.name;
            consequences.push(format!(
                "Until they link again, {name} cannot answer in groups on {} either.",
                chat.channel
            ));
        }
        Ok((chat, consequences))
    }

    /// The project that a test message would belong to.
    pub async fn test_project(&self) -> Result<Option<ProjectId>> {
        let visible = self.visible_projects().await?;
        Ok(visible.iter().find(|project| project.archived_at.is_none()).map(|project| project.id))
    }

    /// The test is a notification like any other, so its page shows how the delivery went.
    pub async fn send_test_message(&self, id: ChatId) -> Result<RequestId> {
        let chat = self.managed_chat(id).await?;
        let project = self.test_project().await?;
        let project =
            project.ok_or(Error::conflict("A test message belongs to a project, and you have none."))?;
        let test = Draft::test_message(project, chat.id, &self.member.name)?;
        Ok(self.services.requests.create(test).await?.request_id)
    }

    pub fn may_manage(&self, chat: &Chat) -> bool {
        self.may(Permission::ManageChats) || chat.person_id == Some(self.member.id)
    }

    async fn managed_chat(&self, id: ChatId) -> Result<Chat> {
        let chat = self.services.directory.linked_chat(id).await?;
        self.must_own(chat.workspace_id, "chat")?;
        if !self.may_manage(&chat) {
            return Err(Error::Forbidden("Only an admin can do this to a chat that is not your own.".into()));
        }
        Ok(chat)
    }
}
