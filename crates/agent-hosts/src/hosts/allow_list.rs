//! Grants that a host keeps as a list of strings.

use serde_json::Value;

use crate::files::{Files, Location};
use crate::{Error, Grant};

pub struct AllowList {
    pub file: Location,
    pub keys: &'static [&'static str],
    /// The rule for a tool of a server.
    pub tool_rule: fn(&str, &str) -> String,
    /// The rules that each cover a whole server, the usual one first.
    pub server_rules: fn(&str) -> Vec<String>,
}

impl AllowList {
    pub fn grant(&self, files: &mut Files, name: &str, grant: Grant) -> Result<(), Error> {
        if grant.tools().is_empty() {
            return Ok(());
        }
        let wanted = match grant {
            Grant::Server(_) => (self.server_rules)(name).into_iter().take(1).map(Value::from).collect(),
            Grant::Tools(_) => self.rules(name, grant),
        };
        let replaced = self.rules(name, Grant::Server(grant.tools()));
        files.open(self.file)?.set_items(self.keys, &wanted, |rule| replaced.contains(rule))
    }

    pub fn revoke(&self, files: &mut Files, name: &str, grant: Grant) -> Result<(), Error> {
        let rules = self.rules(name, grant);
        files.open(self.file)?.set_items(self.keys, &[], |rule| rules.contains(rule))
    }

    /// Every rule that may stand for `grant`, in either of its forms.
    fn rules(&self, name: &str, grant: Grant) -> Vec<Value> {
        let by_tool = grant.tools().iter().map(|tool| (self.tool_rule)(name, tool));
        let by_server = (self.server_rules)(name).into_iter().filter(|_| grant.is_whole_server());
        by_tool.chain(by_server).map(Value::from).collect()
    }
}
