"""Plays the autoscaler: sets the size of the emulator's group. boto3 is installed with moto."""

import sys

import boto3

size = int(sys.argv[1])
session = boto3.Session(aws_access_key_id="dummy", aws_secret_access_key="dummy", region_name="us-east-1")
groups = session.client("autoscaling", endpoint_url="http://127.0.0.1:5555")
groups.set_desired_capacity(AutoScalingGroupName="web", DesiredCapacity=size)
