// Two Terraform providers for the tests, over a cloud that is a folder of JSON files. The program's name picks one:
// terraform-provider-old has the old SDK and protocol 5, and terraform-provider-new the plugin framework and protocol 6.
package main

import (
	"context"
	"log"
	"os"
	"path/filepath"
	"strings"

	"github.com/hashicorp/terraform-plugin-framework/provider"
	"github.com/hashicorp/terraform-plugin-framework/providerserver"
	"github.com/hashicorp/terraform-plugin-sdk/v2/plugin"
)

func main() {
	if strings.HasPrefix(filepath.Base(os.Args[0]), "terraform-provider-old") {
		plugin.Serve(&plugin.ServeOpts{ProviderFunc: oldProvider})
		return
	}
	serve := func() provider.Provider { return newProvider{} }
	options := providerserver.ServeOpts{Address: "registry.opentofu.org/test/new"}
	if err := providerserver.Serve(context.Background(), serve, options); err != nil {
		log.Fatal(err)
	}
}
