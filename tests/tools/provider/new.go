package main

import (
	"context"

	"github.com/hashicorp/terraform-plugin-framework/datasource"
	"github.com/hashicorp/terraform-plugin-framework/diag"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider"
	providerschema "github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/planmodifier"
	"github.com/hashicorp/terraform-plugin-framework/resource/schema/stringplanmodifier"
	"github.com/hashicorp/terraform-plugin-framework/tfsdk"
	"github.com/hashicorp/terraform-plugin-framework/types"
)

type newProvider struct{}

func (newProvider) Metadata(_ context.Context, _ provider.MetadataRequest, answer *provider.MetadataResponse) {
	answer.TypeName = "new"
}

func (newProvider) Schema(_ context.Context, _ provider.SchemaRequest, answer *provider.SchemaResponse) {
	answer.Schema.Attributes = map[string]providerschema.Attribute{"folder": providerschema.StringAttribute{Required: true}}
}

func (newProvider) Configure(ctx context.Context, ask provider.ConfigureRequest, answer *provider.ConfigureResponse) {
	var folder string
	answer.Diagnostics.Append(ask.Config.GetAttribute(ctx, path.Root("folder"), &folder)...)
	answer.ResourceData = cloud(folder)
}

func (newProvider) DataSources(context.Context) []func() datasource.DataSource { return nil }

func (newProvider) Resources(context.Context) []func() resource.Resource {
	return []func() resource.Resource{
		func() resource.Resource { return &newPool{typeName: "new_pool", idName: "id"} },
		// Nothing in its schema looks like a name.
		func() resource.Resource { return &newPool{typeName: "new_nameless", idName: "handle"} },
	}
}

type newPool struct {
	typeName, idName string
	cloud            cloud
}

type scaling struct {
	Size int64 `tfsdk:"size"`
	Min  int64 `tfsdk:"min"`
	Max  int64 `tfsdk:"max"`
}

func (r *newPool) Metadata(_ context.Context, _ resource.MetadataRequest, answer *resource.MetadataResponse) {
	answer.TypeName = r.typeName
}

func (r *newPool) Schema(_ context.Context, _ resource.SchemaRequest, answer *resource.SchemaResponse) {
	number := schema.Int64Attribute{Required: true}
	stays := []planmodifier.String{stringplanmodifier.UseStateForUnknown()}
	replaces := []planmodifier.String{stringplanmodifier.RequiresReplace()}
	answer.Schema.Attributes = map[string]schema.Attribute{
		r.idName:   schema.StringAttribute{Computed: true, PlanModifiers: stays},
		"name":     schema.StringAttribute{Required: true, PlanModifiers: replaces},
		"note":     schema.StringAttribute{Optional: true},
		"etag":     schema.StringAttribute{Computed: true},
		"password": schema.StringAttribute{Optional: true, WriteOnly: true},
		"scaling": schema.SingleNestedAttribute{
			Required:   true,
			Attributes: map[string]schema.Attribute{"size": number, "min": number, "max": number},
		},
	}
}

func (r *newPool) Configure(_ context.Context, ask resource.ConfigureRequest, _ *resource.ConfigureResponse) {
	r.cloud, _ = ask.ProviderData.(cloud)
}

func (r *newPool) Create(ctx context.Context, ask resource.CreateRequest, answer *resource.CreateResponse) {
	r.write(ctx, ask.Plan, &answer.State, &answer.Diagnostics)
}

func (r *newPool) Update(ctx context.Context, ask resource.UpdateRequest, answer *resource.UpdateResponse) {
	r.write(ctx, ask.Plan, &answer.State, &answer.Diagnostics)
}

func (r *newPool) write(ctx context.Context, plan tfsdk.Plan, state *tfsdk.State, problems *diag.Diagnostics) {
	var name, note types.String
	var planned scaling
	problems.Append(plan.GetAttribute(ctx, path.Root("name"), &name)...)
	problems.Append(plan.GetAttribute(ctx, path.Root("note"), &note)...)
	problems.Append(plan.GetAttribute(ctx, path.Root("scaling"), &planned)...)
	p := pool{Name: name.ValueString(), Note: note.ValueString(), Size: planned.Size, Min: planned.Min, Max: planned.Max}
	if err := r.cloud.write(ctx, p); err != nil {
		problems.AddError("cannot write", err.Error())
		return
	}
	state.Raw = plan.Raw
	problems.Append(state.SetAttribute(ctx, path.Root(r.idName), name)...)
	problems.Append(state.SetAttribute(ctx, path.Root("etag"), "written")...)
}

func (r *newPool) Read(ctx context.Context, ask resource.ReadRequest, answer *resource.ReadResponse) {
	var name string
	answer.Diagnostics.Append(ask.State.GetAttribute(ctx, path.Root("name"), &name)...)
	if p, err := r.cloud.read(name); err != nil {
		answer.Diagnostics.AddError("cannot read", err.Error())
	} else if p == nil {
		answer.State.RemoveResource(ctx)
	} else {
		answer.Diagnostics.Append(answer.State.SetAttribute(ctx, path.Root("scaling"), scaling{p.Size, p.Min, p.Max})...)
	}
}

func (r *newPool) Delete(ctx context.Context, ask resource.DeleteRequest, answer *resource.DeleteResponse) {
	var name string
	answer.Diagnostics.Append(ask.State.GetAttribute(ctx, path.Root("name"), &name)...)
	if err := r.cloud.remove(ctx, name); err != nil {
		answer.Diagnostics.AddError("cannot delete", err.Error())
	}
}
