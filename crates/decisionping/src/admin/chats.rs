//! Linking, testing and unlinking chats.

use std::sync::Arc;

use storage::Tx;

use super::Principal;
use crate::audit::{self, Action, Actor};
use crate::channels::{Addresses, Channel};
use crate::delivery::linking::{self, ChatStatus};
use crate::directory::chats::{Chat, Origin};
use crate::directory::people::Member;
use crate::directory::roles::Permission;
use crate::directory::{languages, link_codes, people};
use crate::model::{ChatId, Problem, ProjectId, RequestId, Result, text};
use crate::requests::draft::Draft;
use crate::words::{Language, Phrase, phrase};

const MAX_ADDRESS: usize = 500;
/// On one channel.
const MAX_CHATS_OF_A_PERSON: usize = 5;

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

    /// Gives a person, who is made an approver if new, a private chat on a channel that takes addresses.
    pub async fn add_chat(&self, person: &str, channel: &Channel, address: Option<&str>) -> Result<Chat> {
        self.must_be_operator()?;
        let (person, new) = (person.to_owned(), NewChat::on(channel, address, None)?);
        change!(self, Permission::ManageChats, |tx, me| {
            let member = people::find_or_add(tx, me.workspace(), &person, &me.actor()).await?;
            new.add(tx, &member, &me.actor()).await
        })
    }

    /// The same for this principal, on a channel that offers it. `language` is their browser's.
    pub async fn add_own_chat(
        &self,
        channel: &Channel,
        address: Option<&str>,
        language: Option<Language>,
    ) -> Result<Chat> {
        let new = NewChat::on(channel, address, language)?;
        new.addresses.offer().ok_or_else(|| Problem::no_such("channel"))?;
        // Nothing proves that an address is theirs, and it would get every pending question at once.
        let permission = if new.given.is_some() { Permission::ManageChats } else { Permission::Answer };
        change!(self, permission, |tx, me| new.add(tx, &me.member, &me.actor()).await)
    }

    /// Returns the chat, and what follows from unlinking it, in sentences.
    pub async fn unlink_chat(&self, id: ChatId) -> Result<(Chat, Vec<Phrase>)> {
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
            consequences.push(phrase!("cannot-answer-in-groups", name, channel = chat.channel));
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
        let project = project.ok_or(Problem::conflict(phrase!("test-needs-project")))?;
        let language = languages::of_chat(&mut self.services.db.read().await?, chat.id).await?;
        let test = Draft::test_message(
            project,
            chat.id,
            Phrase::say(&phrase!("test-message", sender = self.member.name), language),
        )?;
        Ok(self.services.requests.create(test).await?.request_id)
    }

    pub fn may_manage(&self, chat: &Chat) -> bool {
        self.may(Permission::ManageChats) || chat.person_id == Some(self.member.id)
    }

    async fn managed_chat(&self, id: ChatId) -> Result<Chat> {
        let chat = self.services.directory.linked_chat(id).await?;
        self.must_own(chat.workspace_id, "chat")?;
        if !self.may_manage(&chat) {
            return Err(Problem::forbidden(phrase!("not-your-chat")));
        }
        Ok(chat)
    }
}

struct NewChat {
    channel: &'static str,
    addresses: Arc<dyn Addresses>,
    given: Option<String>,
    language: Option<Language>,
}

impl NewChat {
    fn on(channel: &Channel, address: Option<&str>, language: Option<Language>) -> Result<Self> {
        let name = channel.name();
        let by_code = || {
            Problem::invalid(format!(
                "A chat on {name} is linked by a code that its person sends to the bot."
            ))
        };
        let addresses = channel.addresses().ok_or_else(by_code)?.clone();
        let given = text::optional("address", address.map(|address| address.trim().into()), MAX_ADDRESS)?;
        Ok(Self { channel: name, addresses, given, language })
    }

    async fn add(self, tx: &mut Tx, member: &Member, actor: &Actor) -> Result<Chat> {
        let Self { channel, addresses, given, language } = self;
        let mut on_channel = Chat::linked(tx, member.workspace_id).await?;
        on_channel.retain(|chat| chat.channel == channel);
        let own: Vec<_> = on_channel.iter().filter(|chat| chat.person_id == Some(member.id)).collect();
        let address =
            addresses.address_for(member, given.as_deref(), own.first().map(|chat| chat.address.as_str()))?;
        match on_channel.iter().find(|chat| chat.address == address) {
            Some(taken) if taken.person_id != Some(member.id) => {
                return Err(Problem::conflict(phrase!("address-taken", name = taken.title)));
            }
            Some(chat) if chat.disabled_reason.is_none() => return Ok(chat.clone()),
            None if own.len() >= MAX_CHATS_OF_A_PERSON => {
                return Err(Problem::conflict(phrase!("too-many-addresses", limit = MAX_CHATS_OF_A_PERSON)));
            }
            _ => {}
        }
        let (thread, title) = (String::new(), member.name.clone());
        let origin = Origin { channel, address, thread, title, is_private: true, sender: None, language };
        let chat = linking::connect(tx, &origin, member).await?;
        audit::record_admin(tx, member.workspace_id, Action::ChatLinked, actor, &chat.describe()).await?;
        Ok(chat)
    }
}
