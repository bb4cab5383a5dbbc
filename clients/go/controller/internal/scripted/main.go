// An operator for the system tests, whose App lists its children as JSON. tests/system/operator/scripted.rs has its twin.
package main

import (
	"context"
	"encoding/json"
	"errors"
	"log"
	"os"

	"github.com/go-logr/logr/funcr"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/types"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"
	"sigs.k8s.io/controller-runtime/pkg/reconcile"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	"github.com/fieldwarden/fieldwarden/clients/go/controller"
)

type script struct {
	DryRun bool
	// Single has it call Finalize and Apply, on the first child.
	Single   bool
	Children []struct {
		controller.Options
		Object map[string]any
	}
}

func newApp() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: map[string]any{"apiVersion": "example.com/v1", "kind": "App"}}
}

func play(ctx context.Context, warden *controller.Reconciler, app *unstructured.Unstructured) (controller.Progress, error) {
	var given script
	must(json.Unmarshal([]byte(app.GetAnnotations()["script"]), &given))
	if given.DryRun {
		warden = warden.DryRun()
	}
	if given.Single {
		only := &unstructured.Unstructured{Object: given.Children[0].Object}
		if finalizing, err := warden.Finalize(ctx, app, "example.com/single", only); finalizing != nil {
			return *finalizing, err
		}
		return warden.Apply(ctx, app, only)
	}
	var children []client.Object
	for _, child := range given.Children {
		children = append(children, controller.With(&unstructured.Unstructured{Object: child.Object}, child.Options))
	}
	return warden.Sync(ctx, app, children...)
}

func must(err error) {
	if err != nil {
		log.Fatal(err)
	}
}

func main() {
	ctrl.SetLogger(funcr.New(func(_, line string) { log.Print(line) }, funcr.Options{}))
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}})
	must(err)
	broker, err := fieldwarden.NewClient(os.Args[1], fieldwarden.WithToken(os.Args[2]))
	must(err)
	warden, cluster := controller.New(manager, broker, "app-operator"), manager.GetClient()
	step := func(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
		app := newApp()
		if err := cluster.Get(ctx, request.NamespacedName, app); err != nil {
			return ctrl.Result{}, client.IgnoreNotFound(err)
		}
		progress, err := play(ctx, warden, app)
		progress.Condition.LastTransitionTime = app.GetCreationTimestamp()
		status, _ := json.Marshal(map[string]any{"status": map[string]any{"conditions": []metav1.Condition{progress.Condition}}})
		return progress.Result, errors.Join(err, client.IgnoreNotFound(cluster.Status().Patch(ctx, app, client.RawPatch(types.MergePatchType, status))))
	}
	must(ctrl.NewControllerManagedBy(manager).For(newApp()).WatchesRawSource(warden.Wakeups()).Complete(reconcile.Func(step)))
	must(manager.Start(ctrl.SetupSignalHandler()))
}
