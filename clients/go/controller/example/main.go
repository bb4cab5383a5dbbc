// An operator that keeps a ConfigMap, a Deployment and perhaps a Service for each App, and asks fieldwarden before it writes.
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
	corev1 "k8s.io/api/core/v1"
	"k8s.io/apimachinery/pkg/api/meta"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"
	"sigs.k8s.io/controller-runtime/pkg/handler"
	metrics "sigs.k8s.io/controller-runtime/pkg/metrics/server"

	fieldwarden "github.com/fieldwarden/fieldwarden/clients/go"
	"github.com/fieldwarden/fieldwarden/clients/go/controller"
)

type operator struct {
	client.Client
	warden *controller.Reconciler
}

func (o *operator) Reconcile(ctx context.Context, request ctrl.Request) (ctrl.Result, error) {
	app := &App{}
	if err := o.Get(ctx, request.NamespacedName, app); err != nil {
		return ctrl.Result{}, client.IgnoreNotFound(err)
	}
	progress, err := o.warden.Sync(ctx, app, app.settings(), app.deployment(), app.service())
	log.Printf("%s: %s: %s", request, progress.Condition.Reason, progress.Condition.Message)
	meta.SetStatusCondition(&app.Status.Conditions, progress.Condition)
	return progress.Result, errors.Join(err, client.IgnoreNotFound(o.Status().Update(ctx, app)))
}

func scaledApp(_ context.Context, autoscaler client.Object) []ctrl.Request {
	name := autoscaler.(*autoscalingv2.HorizontalPodAutoscaler).Spec.ScaleTargetRef.Name
	return []ctrl.Request{{NamespacedName: client.ObjectKey{Namespace: autoscaler.GetNamespace(), Name: name}}}
}

func run(brokerURL string) error {
	manager, err := ctrl.NewManager(ctrl.GetConfigOrDie(), ctrl.Options{Scheme: newScheme(), Metrics: metrics.Options{BindAddress: "0"}})
	if err != nil {
		return err
	}
	broker, err := fieldwarden.NewClient(brokerURL)
	if err != nil {
		return err
	}
	warden := controller.New(manager, broker, "app-operator")
	err = ctrl.NewControllerManagedBy(manager).
		For(&App{}).Owns(&corev1.ConfigMap{}).Owns(&appsv1.Deployment{}).Owns(&corev1.Service{}).
		Watches(&autoscalingv2.HorizontalPodAutoscaler{}, handler.EnqueueRequestsFromMapFunc(scaledApp)).
		WatchesRawSource(warden.Wakeups()).
		Complete(&operator{manager.GetClient(), warden})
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
