//! Carries out a merge.

use sqlx::SqliteConnection;

use super::plan::{Holdings, MergePlan, plan};
use super::sql;
use crate::base::changed::Changed;
use crate::base::error::{Error, Result};
use crate::report::read_results;
use crate::tracking::Tracking;
use crate::tracking::machines::sql::{add_former_name, id_of};
use crate::tracking::series::sql::launchers::{merged_launchers, put_merged_launchers};

impl Tracking {
    /// Hands a machine's histories and future results to another. Series that both have become one.
    pub async fn merge_machine(&self, name: &str, into: &str) -> Result<()> {
        let _alerting = self.alerting.lock().await;
        let mut tx = self.store.database.write().await?;
        let plan = read_plan(&mut tx, name, into).await?;
        let going = id_of(&mut tx, name).await?;
        let staying = id_of(&mut tx, into).await?;
        for pair in &plan.pairs {
            sql::join_series(&mut tx, pair).await?;
        }
        for series in &plan.revised {
            sql::revise_series(&mut tx, series).await?;
        }
        sql::hand_over(&mut tx, going, staying).await?;
        add_former_name(&mut tx, staying, name).await?;
        put_merged_launchers(&mut tx, staying, &plan.launchers).await?;
        tx.commit().await?;
        tracing::info!("machine {name:?} was merged into {into:?}");
        self.queue.announce(Changed::Tracking);
        Ok(())
    }

    /// Works out what [`Self::merge_machine`] would do, and changes nothing.
    pub async fn plan_merge(&self, name: &str, into: &str) -> Result<MergePlan> {
        let mut snapshot = self.store.database.readers.begin().await?;
        read_plan(&mut snapshot, name, into).await
    }
}

async fn read_plan(tx: &mut SqliteConnection, name: &str, into: &str) -> Result<MergePlan> {
    let going = read_holdings(tx, name).await?;
    if name == into {
        return Err(Error::Conflict(
            "a machine cannot be merged into itself".into(),
        ));
    }
    let staying = read_holdings(tx, into).await?;
    Ok(plan(&going, &staying))
}

async fn read_holdings(tx: &mut SqliteConnection, name: &str) -> Result<Holdings> {
    let machine = id_of(tx, name).await?;
    let series = sql::series_of_machine(tx, machine).await?;
    let merged = merged_launchers(tx).await?.of(name).clone();
    let mut holdings = Holdings::new(series, merged);
    for experiment in sql::experiment_of_each_identity(tx, machine).await? {
        holdings.take_samples(&read_results(tx, experiment).await?);
    }
    Ok(holdings)
}
