//! Slurm as a [`Scheduler`].

use futures_util::FutureExt;

use super::command::call;
use super::{jobs, limits, nodes, sbatch};
use crate::experiment::settings::LauncherSettings;
use crate::launch::schedulers::scheduler::{
    Access, JobStatus, ManualJob, Partition, Reply, Scheduler, Submission,
};

pub struct Slurm;

impl Scheduler for Slurm {
    fn name(&self) -> &'static str {
        "Slurm"
    }

    fn submit<'a>(&self, submission: &'a Submission, access: Access<'a>) -> Reply<'a, String> {
        async move {
            let arguments = sbatch::arguments(submission, access);
            let output = call("sbatch", &arguments, access, &submission.script).await?;
            // A site's filter may print before the id. On a federation, the cluster's name follows.
            let last_line = output.trim().lines().last().unwrap_or_default();
            Ok(last_line.split(';').next().unwrap_or_default().into())
        }
        .boxed()
    }

    fn status<'a>(&self, job_name: &'a str, access: Access<'a>) -> Reply<'a, Option<JobStatus>> {
        jobs::status(job_name, access).boxed()
    }

    fn cancel<'a>(&self, job_name: &'a str, access: Access<'a>) -> Reply<'a, ()> {
        async move {
            call("scancel", &[format!("--name={job_name}")], access, "").await?;
            Ok(())
        }
        .boxed()
    }

    fn hosts<'a>(&self, access: Access<'a>) -> Reply<'a, Partition> {
        async move { Ok(nodes::survey(access).await?.partition) }.boxed()
    }

    fn partition<'a>(&self, access: Access<'a>) -> Reply<'a, Partition> {
        async move {
            let mut survey = nodes::survey(access).await?;
            limits::add(&mut survey.partition, &survey.name, access).await?;
            Ok(survey.partition)
        }
        .boxed()
    }

    fn allocated_hosts(&self) -> Reply<'static, Vec<String>> {
        async {
            let access = Access {
                settings: &LauncherSettings::default(),
                env: &Default::default(),
            };
            let list = std::env::var("SLURM_JOB_NODELIST").unwrap_or_default();
            nodes::expand(&list, access).await
        }
        .boxed()
    }

    fn job_options(&self, settings: &LauncherSettings) -> Vec<String> {
        sbatch::job_options(settings)
    }

    fn manual_submission(&self, job: &ManualJob, settings: &LauncherSettings) -> String {
        sbatch::manual_submission(job, settings)
    }

    fn chosen_time_limit(&self, settings: &LauncherSettings) -> Option<f64> {
        let in_arguments = settings.sbatch_option("time").and_then(limits::parse_time);
        // To Slurm, a limit of zero is none.
        in_arguments
            .filter(|&seconds| seconds > 0.0)
            .or(settings.time_limit)
    }
}
