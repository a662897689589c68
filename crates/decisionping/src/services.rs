//! The handle of each capability, on one database.

use std::sync::Arc;

use storage::Db;

use crate::audit::Audit;
use crate::db;
use crate::delivery::Deliveries;
use crate::directory::Directory;
use crate::files::Files;
use crate::model::Result;
use crate::outbox::Outbox;
use crate::requests::Requests;
use crate::settings::Settings;
use crate::supervision::Supervisor;

pub struct Services {
    pub db: Db,
    pub audit: Audit,
    pub directory: Directory,
    pub files: Files,
    pub outbox: Outbox,
    pub requests: Requests,
    pub deliveries: Arc<Deliveries>,
    pub supervisor: Supervisor,
}

impl Services {
    pub async fn open(settings: &Settings) -> Result<Arc<Self>> {
        let db = db::open(settings).await?;
        let files = Files::new(db.clone(), &settings.files);
        Ok(Arc::new(Self {
            audit: Audit::new(db.clone()),
            directory: Directory::open(db.clone()).await?,
            outbox: Outbox::new(db.clone()),
            requests: Requests::new(db.clone(), files.clone()),
            deliveries: Deliveries::new(db.clone(), files.clone(), settings).into(),
            supervisor: Supervisor::default(),
            files,
            db,
        }))
    }
}
