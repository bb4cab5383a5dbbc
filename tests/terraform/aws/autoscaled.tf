# What the shipped rules cover. The test makes the EKS cluster, for which the provider would wait long.
variable "size" { default = 2 }
variable "min" { default = 1 }
variable "max" { default = 10 }
variable "release" { default = "one" }

resource "aws_eks_node_group" "web" {
  cluster_name    = "prod"
  node_group_name = "web"
  node_role_arn   = "arn:aws:iam::123456789012:role/node"
  subnet_ids      = ["subnet-a", "subnet-b"]
  labels          = { token = var.token }

  # The emulator would make one up, and every plan would be a replacement.
  remote_access { ec2_ssh_key = "eksKeypair" }

  scaling_config {
    desired_size = var.size
    min_size     = var.min
    max_size     = var.max
  }
}

resource "aws_launch_template" "web" {
  name          = "web"
  image_id      = "ami-12c6146b"
  instance_type = "t3.micro"
}

resource "aws_autoscaling_group" "web" {
  name                      = "web"
  availability_zones        = ["us-east-1a"]
  desired_capacity          = var.size
  min_size                  = var.min
  max_size                  = var.max
  wait_for_capacity_timeout = "0"

  launch_template { id = aws_launch_template.web.id }
}

resource "aws_ecs_cluster" "prod" { name = "prod" }

resource "aws_ecs_task_definition" "web" {
  family = "web"
  container_definitions = jsonencode([
    { name = "web", image = "web", memory = 128, environment = [{ name = "TOKEN", value = var.token }] }
  ])
}

data "aws_subnet" "default" {
  availability_zone = "us-east-1a"
  default_for_az    = true
}

resource "aws_security_group" "web" { name = "web" }

resource "aws_ecs_service" "web" {
  name            = "web"
  cluster         = aws_ecs_cluster.prod.id
  task_definition = aws_ecs_task_definition.web.arn
  desired_count   = var.size
  tags            = { release = var.release }

  network_configuration {
    subnets         = [data.aws_subnet.default.id]
    security_groups = [aws_security_group.web.id]
  }
}

resource "aws_dynamodb_table" "web" {
  name           = "web"
  hash_key       = "id"
  read_capacity  = var.size
  write_capacity = 5
  tags           = { release = var.release }

  attribute {
    name = "id"
    type = "S"
  }
  attribute {
    name = "day"
    type = "S"
  }
  global_secondary_index {
    name            = "by-day"
    hash_key        = "day"
    projection_type = "ALL"
    read_capacity   = var.size
    write_capacity  = 5
  }
}
