// An operator that keeps a Deployment for each App, and asks fieldwarden before it writes.
//
//	kubectl apply -f examples/operator/crd.yaml
//	go -C clients/go/controller run ./example http://127.0.0.1:7411
package main

import (
	"context"
	"errors"
	"log"
	"os"

	"github.com/go-logr/logr/funcr"
	appsv1 "k8s.io/api/apps/v1"
	autoscalingv2 "k8s.io/api/autoscaling/v2"
	"k8s.io/apimachinery/pkg/api/meta"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	"k8s.io/apimachinery/pkg/apis/meta/v1/unstructured"
	"k8s.io/apimachinery/pkg/runtime"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	"github.com/fieldwarden/fieldwarden/clients/go/controller"
)

type object = map[string]any

type operator struct {
	client.Client
	warden *controller.Reconciler
}

func (o *operator) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	app := newApp()
	if err := o.Get(ctx, request.NamespacedName, app); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	deployment := deploymentFor(app)
	if finalizing, err := o.warden.Finalize(ctx, app, "example.com/deployment", deployment); finalizing != nil {
		log.Printf("%s: %s", request, finalizing.Condition.Message)
		return finalizing.Result, err
	}
	progress, err := o.warden.Apply(ctx, app, deployment)
	log.Printf("%s: %s", request, progress.Condition.Message)
	return progress.Result, errors.Join(err, o.report(ctx, app, progress.Condition))
}

func newApp() *unstructured.Unstructured {
	return &unstructured.Unstructured{Object: object{"apiVersion": "example.com/v1", "kind": "App"}}
}

func deploymentFor(app *unstructured.Unstructured) *unstructured.Unstructured {
	spec, _ := app.Object["spec"].(object)
	labels := object{"app": app.GetName()}
	deployment := &unstructured.Unstructured{Object: object{
		"apiVersion": "apps/v1",
		"kind":       "Deployment",
		"metadata":   object{"name": app.GetName()},
		"spec": object{
			"replicas": spec["replicas"],
			"selector": object{"matchLabels": labels},
			"template": object{
				"metadata": object{"labels": labels},
				"spec":     object{"containers": []object{{"name": "app", "image": spec["image"]}}},
			},
		},
	}}
	deployment.SetOwnerReferences([]metav1.OwnerReference{*metav1.NewControllerRef(app, app.GroupVersionKind())})
	return deployment
}

// report takes two lines with a typed App.
func (o *operator) report(ctx context.Context, app *unstructured.Unstructured, condition metav1.Condition) error {
	var status struct {
		Conditions []metav1.Condition `json:"conditions"`
	}
	old, _ := app.Object["status"].(object)
	err := runtime.DefaultUnstructuredConverter.FromUnstructured(old, &status)
	if err != nil || !meta.SetStatusCondition(&status.Conditions, condition) {
		return err
	}
	if app.Object["status"], err = runtime.DefaultUnstructuredConverter.ToUnstructured(&status); err != nil {
		return err
	}
	return o.Status().Update(ctx, app)
}

func scaledApp(_ context.Context, autoscaler client.Object) []ctrl.Request {
	name := autoscaler.(*autoscalingv2.HorizontalPodAutoscaler).Spec.ScaleTargetRef.Name
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: autoscaler.GetNamespace(), Name: name}}}
}

func run(brokerURL string) error {
	broker, err := fieldwarden.NewClient(brokerURL)
	if err != nil {
		return err
	}
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Metrics: metrics.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	err = ctrl.NewControllerManagedBy(manager).
		For(newApp()).
		Owns(&appsv1.Deployment{}).
		Watches(&autoscalingv2.HorizontalPodAutoscaler{}, handler.EnqueueRequestsFromMapFunc(scaledApp)).
		Complete(&operator{manager.GetClient(), controller.New(manager, broker, "app-operator")})
	if err != nil {
		return err
	}
	return manager.Start(ctrl.SetupSignalHandler())
}

func main() {
	if len(os.Args) != 2 {
		log.Fatal("usage: example BROKER-URL")
	}
	ctrl.SetLogger(funcr.New(func(_, line string) { log.Print(line) }, funcr.Options{}))
	if err := run(os.Args[1]); err != nil {
		log.Fatal(err)
	}
}
