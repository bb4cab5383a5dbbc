package fieldwarden

import (
	"context"

	"github.com/fieldwarden/fieldwarden/clients/go/fieldwardenv1"
)

// Declared lists the resources of a scope in which a manager has a part. It needs only the grant to propose.
func (c *Client) Declared(ctx context.Context, scope, manager string) ([]*fieldwardenv1.DeclaredResource, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	var resources []*fieldwardenv1.DeclaredResource
	request := &fieldwardenv1.ListDeclaredRequest{Scope: scope, Manager: manager}
	for {
		page, err := retry(ctx, "ListDeclared", func() (*fieldwardenv1.ListDeclaredResponse, error) {
			return c.broker.ListDeclared(ctx, request)
		})
		if err != nil {
			return nil, err
		}
		resources = append(resources, page.GetResources()...)
		if request.PageToken = page.GetNextPageToken(); request.PageToken == "" {
			return resources, nil
		}
	}
}
