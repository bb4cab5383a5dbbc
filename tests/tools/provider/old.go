package main

import (
	"context"
	"log"

	"github.com/hashicorp/terraform-plugin-sdk/v2/diag"
	"github.com/hashicorp/terraform-plugin-sdk/v2/helper/schema"
)

func oldProvider() *schema.Provider {
	text := &schema.Schema{Type: schema.TypeString}
	number := func() *schema.Schema { return &schema.Schema{Type: schema.TypeInt, Required: true} }
	scaling := &schema.Resource{Schema: map[string]*schema.Schema{"size": number(), "min": number(), "max": number()}}
	return &schema.Provider{
		Schema: map[string]*schema.Schema{
			"folder": {Type: schema.TypeString, Required: true},
			"token":  {Type: schema.TypeString, Optional: true},
		},
		ConfigureContextFunc: func(_ context.Context, d *schema.ResourceData) (any, diag.Diagnostics) {
			// Real providers log their configuration too.
			log.Printf("[ERROR] configured with %s", d.Get("token"))
			return cloud(d.Get("folder").(string)), nil
		},
		ResourcesMap: map[string]*schema.Resource{"old_pool": {
			Schema: map[string]*schema.Schema{
				"name":     {Type: schema.TypeString, Required: true, ForceNew: true},
				"zone":     {Type: schema.TypeString, Optional: true, ForceNew: true, Default: "a"},
				"note":     {Type: schema.TypeString, Optional: true},
				"labels":   {Type: schema.TypeMap, Optional: true, Elem: text},
				"members":  {Type: schema.TypeSet, Optional: true, Elem: text},
				"pin":      {Type: schema.TypeInt, Optional: true, Sensitive: true},
				"password": {Type: schema.TypeString, Optional: true, WriteOnly: true},
				"scaling":  {Type: schema.TypeList, Required: true, MaxItems: 1, Elem: scaling},
			},
			CreateContext: writeOld,
			UpdateContext: writeOld,
			ReadContext:   readOld,
			DeleteContext: func(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
				return diag.FromErr(meta.(cloud).remove(ctx, d.Id()))
			},
			Importer: &schema.ResourceImporter{StateContext: schema.ImportStatePassthroughContext},
		}},
	}
}

func writeOld(ctx context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	number := func(name string) int64 { return int64(d.Get("scaling.0." + name).(int)) }
	p := pool{
		Name: d.Get("name").(string), Zone: d.Get("zone").(string), Note: d.Get("note").(string),
		Size: number("size"), Min: number("min"), Max: number("max"), Labels: map[string]string{},
	}
	for key, value := range d.Get("labels").(map[string]any) {
		p.Labels[key] = value.(string)
	}
	if err := meta.(cloud).write(ctx, p); err != nil {
		return diag.FromErr(err)
	}
	d.SetId(p.Name)
	return nil
}

func readOld(_ context.Context, d *schema.ResourceData, meta any) diag.Diagnostics {
	p, err := meta.(cloud).read(d.Id())
	if err != nil {
		return diag.FromErr(err)
	} else if p == nil {
		d.SetId("")
		return nil
	}
	scaling := []any{map[string]any{"size": int(p.Size), "min": int(p.Min), "max": int(p.Max)}}
	values := map[string]any{"name": p.Name, "zone": p.Zone, "note": p.Note, "labels": p.Labels, "scaling": scaling}
	for name, value := range values {
		if err := d.Set(name, value); err != nil {
			return diag.FromErr(err)
		}
	}
	return nil
}
