//! A crate's messages in every language, in Fluent's syntax.

use std::sync::OnceLock;

use fluent_bundle::concurrent::FluentBundle;
use fluent_bundle::{FluentArgs, FluentResource};

use crate::Language;

/// Names a catalog, so that a phrase knows where its message is.
pub trait Messages: 'static {
    fn catalog() -> &'static Catalog;
}

/// Each language is parsed when it is first used.
pub struct Catalog {
    sources: [&'static str; 3],
    bundles: [OnceLock<FluentBundle<FluentResource>>; 3],
}

impl Catalog {
    /// In the order of [`Language::ALL`].
    pub const fn new(sources: [&'static str; 3]) -> Self {
        Self { sources, bundles: [const { OnceLock::new() }; 3] }
    }

    pub(crate) fn has(&self, id: &str) -> bool {
        self.bundle(Language::English).has_message(id)
    }

    pub(crate) fn format(&self, language: Language, id: &str, args: &FluentArgs<'_>) -> Option<String> {
        let bundle = self.bundle(language);
        Some(
            bundle.format_pattern(bundle.get_message(id)?.value()?, Some(args), &mut Vec::new()).into_owned(),
        )
    }

    fn bundle(&self, language: Language) -> &FluentBundle<FluentResource> {
        self.bundles[language as usize].get_or_init(|| {
            let parsed = FluentResource::try_new(self.sources[language as usize].into());
            let mut bundle = FluentBundle::new_concurrent(Vec::from_iter(language.tag().parse().ok()));
            // The marks are invisible characters, which our pages and chats would spell out.
            bundle.set_use_isolating(false);
            bundle.add_resource_overriding(parsed.unwrap_or_else(|(readable_part, _)| readable_part));
            bundle
        })
    }
}

/// Declares `$name` as the [`Messages`] of the calling crate's folder `locales`.
#[macro_export]
macro_rules! messages {
    ($visibility:vis $name:ident) => {
        $visibility struct $name;

        impl $crate::Messages for $name {
            fn catalog() -> &'static $crate::Catalog {
                static CATALOG: $crate::Catalog = $crate::Catalog::new([
                    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/locales/en.ftl")),
                    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/locales/ru.ftl")),
                    include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/locales/zh-CN.ftl")),
                ]);
                &CATALOG
            }
        }
    };
}
