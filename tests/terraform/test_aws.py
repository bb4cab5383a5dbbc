"""The real AWS provider, against an emulator."""

import shutil
from pathlib import Path
from urllib.parse import urlencode

import boto3
import pytest
from harness.terraform import aws_emulator

TOKEN = "the-sensitive-variable"


@pytest.fixture
def aws(project):
    """Gives a client for a service."""
    with aws_emulator() as variables:
        project.variables |= variables
        project.set(token=TOKEN)
        session = boto3.Session("dummy", "dummy", region_name=variables["AWS_REGION"])
        yield lambda service: session.client(service, endpoint_url=variables["AWS_ENDPOINT_URL"])


def start(project, name):
    for file in ("provider.tf", name):
        shutil.copy(Path(__file__).with_name("aws") / file, project.folder)
    project.plain("init")
    project.apply()


def assert_no_secret(broker, *more):
    resources = [each["resource"] for each in broker.json("list")["resources"]]
    pages = [broker.page("/resource?" + urlencode(resource)) for resource in resources]
    assert pages
    for text in [broker.call("export"), broker.dump(), broker.log.read_text(), broker.page("/"), *pages]:
        for secret in [TOKEN, "dummy-key-id", "dummy-secret-key", *more]:
            assert secret not in text
            assert secret.encode().hex() not in text


def test_what_autoscalers_set_on_eks_ecs_auto_scaling_and_dynamodb(project, broker, aws):
    eks, ecs, groups, tables = map(aws, ["eks", "ecs", "autoscaling", "dynamodb"])

    def sizes():
        table = tables.describe_table(TableName="web")["Table"]
        return [
            eks.describe_nodegroup(clusterName="prod", nodegroupName="web")["nodegroup"]["scalingConfig"][
                "desiredSize"
            ],
            groups.describe_auto_scaling_groups(AutoScalingGroupNames=["web"])["AutoScalingGroups"][0][
                "DesiredCapacity"
            ],
            ecs.describe_services(cluster="prod", services=["web"])["services"][0]["desiredCount"],
            *(each["ProvisionedThroughput"]["ReadCapacityUnits"] for each in [table, *table["GlobalSecondaryIndexes"]]),
        ]

    eks.create_cluster(name="prod", roleArn="arn:aws:iam::123456789012:role/eks", resourcesVpcConfig={})
    start(project, "autoscaled.tf")
    scaling = {"minSize": 1, "maxSize": 10, "desiredSize": 7}
    eks.update_nodegroup_config(clusterName="prod", nodegroupName="web", scalingConfig=scaling)
    groups.set_desired_capacity(AutoScalingGroupName="web", DesiredCapacity=7)
    ecs.update_service(cluster="prod", service="web", desiredCount=7)
    capacity = {"ProvisionedThroughput": {"ReadCapacityUnits": 7, "WriteCapacityUnits": 5}}
    tables.update_table(
        TableName="web", GlobalSecondaryIndexUpdates=[{"Update": {"IndexName": "by-day", **capacity}}], **capacity
    )

    project.set(max=30, release="two")
    output = project.apply()
    assert "0 added, 4 changed, 0 destroyed" in output
    assert "scaling_config[0].desired_size stays 7, not 2: an autoscaler sizes this group" in output
    assert sizes() == [7] * 5
    assert not project.has_changes()

    # The bounds of a service and a table are in another resource.
    project.set(min=9)
    project.apply()
    assert sizes() == [9, 9, 7, 7, 7]

    project.set(size=12)
    project.apply()
    assert sizes() == [12] * 5
    assert_no_secret(broker)


def test_without_a_rule_the_plan_is_terraforms_own(project, broker, aws):
    start(project, "ordinary.tf")
    aws("logs").put_retention_policy(logGroupName="main", retentionInDays=30)
    aws("ssm").put_parameter(Name="plain", Value="changed-by-hand", Type="String", Overwrite=True)
    aws("ecr").delete_repository(repositoryName="main")
    project.set(edition=2)
    project.plain("plan", "-out=plain")
    project.plan("-out=wrapped")

    plan = project.shown("wrapped")
    assert plan == project.shown("plain")
    changes = [each["change"] for each in plan["resource_changes"]]
    assert len({each["type"] for each in plan["resource_changes"]}) >= 20
    assert {"create", "update", "delete", "delete create", "no-op"} <= {" ".join(each["actions"]) for each in changes}
    assert any(each["actions"] == ["update"] and True in each["after_unknown"].values() for each in changes)
    assert len(plan["resource_drift"]) >= 3

    project.apply("wrapped")
    assert "retention_in_days: 30 → 7" in broker.call("history", "terraform.aws_cloudwatch_log_group")
    resources = project.shown()["values"]["root_module"]["resources"]
    key = next(each["values"] for each in resources if each["type"] == "aws_iam_access_key")
    assert_no_secret(broker, "the-write-only-value", "changed-by-hand", key["secret"])
