package main

import (
	"slices"
	"strings"
	"testing"

	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	apierrors "k8s.io/apimachinery/pkg/api/errors"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
	ctrl "sigs.k8s.io/controller-runtime"
	"sigs.k8s.io/controller-runtime/pkg/client"

	"github.com/fieldwarden/fieldwarden/clients/go/controller/controllertest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func TestChildrenComeAndGoWithTheApp(t *testing.T) {
	cluster, ctx := controllertest.Start(t, newScheme(), "app-operator"), t.Context()
	app := &App{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: AppSpec{Image: "web:1", Expose: true}}
	key := client.ObjectKeyFromObject(app)
	leaves := func(want ...bool) {
		t.Helper()
		_, err := (&operator{cluster, cluster.Warden}).Reconcile(ctx, ctrl.Request{NamespacedName: key})
		must(t, err)
		var got []bool
		for _, object := range []client.Object{app, &corev1.ConfigMap{}, &appsv1.Deployment{}, &corev1.Service{}} {
			got = append(got, !apierrors.IsNotFound(cluster.Get(ctx, key, object)))
		}
		if !slices.Equal(got, want) {
			t.Fatalf("of the App and its three children there are %v, not %v", got, want)
		}
	}
	must(t, cluster.Create(ctx, app))
	leaves(true, true, true, true)
	if condition := app.Status.Conditions[0]; condition.Reason != "InSync" {
		t.Fatal(condition)
	}
	app.Spec.Expose = false
	must(t, cluster.Update(ctx, app))
	leaves(true, true, true, false)
	must(t, cluster.Delete(ctx, app))
	leaves(false, false, false, false)
}

func TestATypedChildDeclaresOnlyWhatIsSet(t *testing.T) {
	cluster, ctx := controllertest.Start(t, newScheme(), "app-operator"), t.Context()
	app := &App{ObjectMeta: metav1.ObjectMeta{Namespace: "shop", Name: "web"}, Spec: AppSpec{Image: "web:1", Expose: true}}
	must(t, cluster.Create(ctx, app))
	progress, err := cluster.Warden.DryRun().Sync(ctx, app, app.service(), app.deployment())
	must(t, err)
	patches := progress.Children[0].Decision.GetPatchJson() + progress.Children[1].Decision.GetPatchJson()
	for part, isWanted := range map[string]bool{`"port":80`: true, `"replicas":0`: true, "targetPort": false, "resources": false, "status": false} {
		if strings.Contains(patches, part) != isWanted {
			t.Errorf("%s in %s", part, patches)
		}
	}
}
