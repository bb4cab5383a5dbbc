// Pins the plugins that ../generate runs. As a module of its own, it adds nothing to the client's requirements.
module github.com/fieldwarden/fieldwarden/clients/go/tools

go 1.25.0

tool (
	google.golang.org/grpc/cmd/protoc-gen-go-grpc
	google.golang.org/protobuf/cmd/protoc-gen-go
)

require (
	google.golang.org/grpc/cmd/protoc-gen-go-grpc v1.3.0 // indirect
	google.golang.org/protobuf v1.36.12 // indirect
)
