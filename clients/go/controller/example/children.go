package main

import (
	appsv1 "k8s.io/api/apps/v1"
	corev1 "k8s.io/api/core/v1"
	metav1 "k8s.io/apimachinery/pkg/apis/meta/v1"
)

func (a *App) childMeta() metav1.ObjectMeta {
	owner := metav1.NewControllerRef(a, version.WithKind("App"))
	return metav1.ObjectMeta{Name: a.Name, OwnerReferences: []metav1.OwnerReference{*owner}}
}

func (a *App) podLabels() map[string]string {
	return map[string]string{"app": a.Name}
}

func (a *App) settings() *corev1.ConfigMap {
	return &corev1.ConfigMap{ObjectMeta: a.childMeta(), Data: a.Spec.Settings}
}

func (a *App) deployment() *appsv1.Deployment {
	settings := corev1.ConfigMapEnvSource{LocalObjectReference: corev1.LocalObjectReference{Name: a.Name}}
	container := corev1.Container{Name: "app", Image: a.Spec.Image, EnvFrom: []corev1.EnvFromSource{{ConfigMapRef: &settings}}}
	return &appsv1.Deployment{ObjectMeta: a.childMeta(), Spec: appsv1.DeploymentSpec{
		Replicas: &a.Spec.Replicas,
		Selector: &metav1.LabelSelector{MatchLabels: a.podLabels()},
		Template: corev1.PodTemplateSpec{
			ObjectMeta: metav1.ObjectMeta{Labels: a.podLabels()},
			Spec:       corev1.PodSpec{Containers: []corev1.Container{container}},
		},
	}}
}

// service is nil unless the App is exposed.
func (a *App) service() *corev1.Service {
	if !a.Spec.Expose {
		return nil
	}
	return &corev1.Service{ObjectMeta: a.childMeta(), Spec: corev1.ServiceSpec{
		Selector: a.podLabels(), Ports: []corev1.ServicePort{{Port: 80}},
	}}
}
