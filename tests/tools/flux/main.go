// Command flux reconciles one Kustomization once, with the library and the options that kustomize-controller uses.
//
// It reads manifests from stdin, prints what became of each, and exits with 1 where Flux would not be Ready.
package main

import (
	"bytes"
	"context"
	"errors"
	"flag"
	"fmt"
	"io/fs"
	"os"
	"slices"
	"time"

	"github.com/fluxcd/cli-utils/pkg/kstatus/polling"
	"github.com/fluxcd/pkg/ssa"
	"github.com/fluxcd/pkg/ssa/jsondiff"
	"github.com/fluxcd/pkg/ssa/normalize"
	"github.com/fluxcd/pkg/ssa/utils"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/client-go/rest"
	"k8s.io/client-go/tools/clientcmd"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/yaml"
)

const (
	manager   = "kustomize-controller"
	namespace = "flux-system"
)

var (
	name      = flag.String("name", "shop", "the Kustomization's name")
	inventory = flag.String("inventory", "", "a file that keeps what was applied, so that the rest is pruned")
	spec      = flag.String("spec", "", "a file with the Kustomization's spec, of which `ignore` is read")
)

func main() {
	flag.Parse()
	ctx, cancel := context.WithTimeout(context.Background(), time.Minute)
	err := reconcile(ctx)
	cancel()
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

func reconcile(ctx context.Context) error {
	resources, err := connect()
	if err != nil {
		return err
	}
	objects, err := utils.ReadObjects(os.Stdin)
	if err != nil {
		return err
	}
	if err := normalize.UnstructuredList(objects); err != nil {
		return err
	}
	resources.SetOwnerLabels(objects, *name, namespace)
	options, err := applyOptions()
	if err != nil {
		return err
	}
	changes, err := resources.ApplyAll(ctx, objects, options)
	if err != nil {
		return err
	}
	fmt.Println(changes)
	if *inventory == "" {
		return nil
	}
	return prune(ctx, resources, objects)
}

func connect() (*ssa.ResourceManager, error) {
	config, err := clientcmd.BuildConfigFromFlags("", os.Getenv("KUBECONFIG"))
	if err != nil {
		return nil, err
	}
	config.Impersonate = rest.ImpersonationConfig{
		UserName: "system:serviceaccount:" + namespace + ":" + manager,
		Groups:   []string{"system:masters"},
	}
	config.WarningHandler = rest.NewWarningWriter(os.Stderr, rest.WarningWriterOptions{})
	cluster, err := client.New(config, client.Options{})
	if err != nil {
		return nil, err
	}
	poller := polling.NewStatusPoller(cluster, cluster.RESTMapper(), polling.Options{})
	return ssa.NewResourceManager(cluster, poller, ssa.Owner{Field: manager, Group: "kustomize.toolkit.fluxcd.io"}), nil
}

func applyOptions() (ssa.ApplyOptions, error) {
	options := ssa.DefaultApplyOptions()
	options.Cleanup = ssa.ApplyCleanupOptions{
		Annotations: []string{corev1.LastAppliedConfigAnnotation},
		FieldManagers: []ssa.FieldManager{
			{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationApply},
			{Name: "kubectl", OperationType: metav1.ManagedFieldsOperationUpdate},
			{Name: "before-first-apply", OperationType: metav1.ManagedFieldsOperationUpdate},
			{Name: manager, OperationType: metav1.ManagedFieldsOperationUpdate},
		},
	}
	if *spec == "" {
		return options, nil
	}
	text, err := os.ReadFile(*spec)
	if err != nil {
		return options, err
	}
	var kustomization struct {
		Spec struct {
			Ignore []struct {
				Paths  []string
				Target *jsondiff.Selector
			}
		}
	}
	err = yaml.UnmarshalStrict(text, &kustomization)
	for _, rule := range kustomization.Spec.Ignore {
		options.DriftIgnoreRules = append(options.DriftIgnoreRules, jsondiff.IgnoreRule{Paths: rule.Paths, Selector: rule.Target})
	}
	return options, err
}

// What cannot be deleted stays in the inventory, and is tried again at the next run.
func prune(ctx context.Context, resources *ssa.ResourceManager, objects []*unstructured.Unstructured) error {
	text, err := os.ReadFile(*inventory)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	earlier, err := utils.ReadObjects(bytes.NewReader(text))
	if err != nil {
		return err
	}
	options := ssa.DefaultDeleteOptions()
	options.Inclusions = resources.GetOwnerLabels(*name, namespace)
	var failures error
	for _, old := range earlier {
		isSame := func(now *unstructured.Unstructured) bool {
			return utils.FmtUnstructured(now) == utils.FmtUnstructured(old)
		}
		if slices.ContainsFunc(objects, isSame) {
			continue
		}
		if change, err := resources.Delete(ctx, old, options); err != nil {
			objects, failures = append(objects, old), errors.Join(failures, fmt.Errorf("PruneFailed: %w", err))
		} else {
			fmt.Println(change)
		}
	}
	kept, err := utils.ObjectsToYAML(objects)
	return errors.Join(failures, err, os.WriteFile(*inventory, []byte(kept), 0o600))
}
