# Types that no rule covers. The second edition has updates, replacements, removals and unknown values.
variable "edition" { default = 1 }

locals {
  first = var.edition == 1 ? 1 : 0
  tags  = { edition = var.edition }
  allow = jsonencode({ Version = "2012-10-17", Statement = [{ Effect = "Allow", Action = "s3:GetObject", Resource = "*" }] })
}

resource "aws_vpc" "main" {
  cidr_block = "10.0.0.0/16"
  tags       = local.tags
}

resource "aws_route_table" "main" { vpc_id = aws_vpc.main.id }

resource "aws_internet_gateway" "main" {
  count  = local.first
  vpc_id = aws_vpc.main.id
}

resource "aws_subnet" "main" {
  vpc_id     = aws_vpc.main.id
  cidr_block = "10.0.${var.edition}.0/24"
}

resource "aws_route_table_association" "main" {
  route_table_id = aws_route_table.main.id
  subnet_id      = aws_subnet.main.id
}

resource "aws_security_group" "main" {
  name   = "main"
  vpc_id = aws_vpc.main.id

  ingress {
    from_port   = 443
    to_port     = 443
    protocol    = "tcp"
    cidr_blocks = [aws_subnet.main.cidr_block]
  }
}

resource "aws_vpc_security_group_egress_rule" "main" {
  security_group_id = aws_security_group.main.id
  cidr_ipv4         = "10.${var.edition}.0.0/16"
  ip_protocol       = "tcp"
  from_port         = 443
  to_port           = 443
}

resource "aws_eip" "main" { count = 1 - local.first }

resource "aws_iam_user" "main" { name = "main" }

resource "aws_iam_access_key" "main" { user = aws_iam_user.main.name }

resource "aws_iam_group" "main" { name = "edition-${var.edition}" }

resource "aws_iam_policy" "main" {
  name   = "main"
  policy = local.allow
}

resource "aws_iam_user_policy_attachment" "main" {
  count      = local.first
  user       = aws_iam_user.main.name
  policy_arn = aws_iam_policy.main.arn
}

resource "aws_iam_role" "main" {
  name = "main"
  assume_role_policy = jsonencode({
    Version   = "2012-10-17"
    Statement = [{ Effect = "Allow", Action = "sts:AssumeRole", Principal = { Service = "ec2.amazonaws.com" } }]
  })
}

resource "aws_iam_instance_profile" "main" {
  name = "main"
  role = aws_iam_role.main.name
  tags = { token = var.token }
}

resource "aws_sns_topic" "main" {
  name         = "main"
  display_name = aws_subnet.main.id
}

resource "aws_ssm_parameter" "plain" {
  name  = "plain"
  type  = "String"
  value = var.token
}

resource "aws_ssm_parameter" "write_only" {
  name             = "write-only"
  type             = "SecureString"
  value_wo         = "the-write-only-value"
  value_wo_version = var.edition
}

resource "aws_secretsmanager_secret" "main" { name = "main" }

resource "aws_secretsmanager_secret_version" "main" {
  secret_id     = aws_secretsmanager_secret.main.id
  secret_string = "${var.token}-${var.edition}"
}

ephemeral "aws_secretsmanager_random_password" "main" {}

resource "aws_cloudwatch_log_group" "main" {
  name              = "main"
  retention_in_days = 7
}

resource "aws_cloudwatch_event_rule" "main" {
  name                = "main"
  schedule_expression = "rate(${var.edition + 1} hours)"
}

resource "aws_ecr_repository" "main" { name = "main" }
