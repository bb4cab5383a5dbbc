# The auto scaling group of docs/terraform.md. It lives in moto, an emulator of AWS, so no account is used.

terraform {
  required_providers {
    aws = { source = "hashicorp/aws", version = "~> 6.46" }
  }
}

provider "aws" {
  region     = "us-east-1"
  access_key = "dummy"
  secret_key = "dummy"

  skip_credentials_validation = true
  skip_metadata_api_check     = true
  skip_requesting_account_id  = true

  # A resource of any other service needs a line here, or its calls go to the real AWS.
  endpoints {
    autoscaling = "http://127.0.0.1:5555"
    ec2         = "http://127.0.0.1:5555"
  }
}

resource "aws_launch_template" "web" {
  name          = "web"
  image_id      = "ami-12c6146b"
  instance_type = "t3.micro"
}

resource "aws_autoscaling_group" "web" {
  name               = "web"
  availability_zones = ["us-east-1a"]

  desired_capacity = 2
  min_size         = 1
  max_size         = 10

  wait_for_capacity_timeout = "0"

  launch_template { id = aws_launch_template.web.id }
}

output "arn" {
  value = aws_autoscaling_group.web.arn
}
