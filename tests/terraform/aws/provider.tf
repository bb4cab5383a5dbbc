terraform {
  required_providers {
    aws = { source = "hashicorp/aws" }
  }
}

# Every endpoint comes from AWS_ENDPOINT_URL.
provider "aws" {
  skip_metadata_api_check     = true
  skip_credentials_validation = true
  skip_region_validation      = true
  max_retries                 = 1
}

variable "token" { sensitive = true }
