/* A small ray tracer to profile: it draws mirrored spheres under soft shadows into a PPM file.
 *
 * The profile shows that one function takes most of the time, and the call tree shows why: shadow
 * rays search for the nearest sphere, where any sphere would do. */
#include <math.h>
#include <stdint.h>
#include <stdio.h>

enum {
    WIDTH = 640,
    HEIGHT = 400,
    SPHERES = 64,
    SHADOW_RAYS = 16,
    BOUNCES = 3,
};

struct vector {
    double x, y, z;
};

struct ray {
    struct vector origin, direction;
};

struct sphere {
    struct vector centre, colour;
    double radius, reflectance;
};

static struct sphere scene[SPHERES];

static double random_fraction(void) {
    static uint64_t state = 1;
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (double)(state >> 11) * 0x1p-53;
}

static struct vector add(struct vector a, struct vector b) {
    return (struct vector){a.x + b.x, a.y + b.y, a.z + b.z};
}

static struct vector scale(struct vector a, double factor) {
    return (struct vector){a.x * factor, a.y * factor, a.z * factor};
}

static struct vector subtract(struct vector a, struct vector b) {
    return (struct vector){a.x - b.x, a.y - b.y, a.z - b.z};
}

static double dot(struct vector a, struct vector b) {
    return a.x * b.x + a.y * b.y + a.z * b.z;
}

static struct vector normalize(struct vector a) {
    return scale(a, 1 / sqrt(dot(a, a)));
}

static double sphere_distance(const struct sphere *sphere, const struct ray *ray) {
    struct vector offset = subtract(sphere->centre, ray->origin);
    double along = dot(offset, ray->direction);
    double discriminant = along * along - dot(offset, offset) + sphere->radius * sphere->radius;
    if (discriminant < 0)
        return INFINITY;
    double distance = along - sqrt(discriminant);
    return distance > 1e-6 ? distance : INFINITY;
}

static const struct sphere *nearest_sphere(const struct ray *ray, double *distance) {
    const struct sphere *nearest = NULL;
    *distance = INFINITY;
    for (int i = 0; i < SPHERES; i++) {
        double candidate = sphere_distance(&scene[i], ray);
        if (candidate < *distance) {
            *distance = candidate;
            nearest = &scene[i];
        }
    }
    return nearest;
}

static double light_at(struct vector point, struct vector normal) {
    double light = 0;
    for (int i = 0; i < SHADOW_RAYS; i++) {
        struct vector lamp = {-12 + 4 * random_fraction(), 14, -2 + 4 * random_fraction()};
        struct ray shadow = {point, normalize(subtract(lamp, point))};
        double distance;
        if (!nearest_sphere(&shadow, &distance))
            light += fmax(0, dot(normal, shadow.direction));
    }
    return 0.1 + 0.9 * light / SHADOW_RAYS;
}

static struct vector trace(struct ray ray) {
    struct vector colour = {0, 0, 0};
    double strength = 1;
    for (int bounce = 0; bounce < BOUNCES; bounce++) {
        double distance;
        const struct sphere *sphere = nearest_sphere(&ray, &distance);
        if (!sphere)
            return add(colour, scale((struct vector){0.5, 0.7, 1}, strength));
        struct vector point = add(ray.origin, scale(ray.direction, distance));
        struct vector normal = normalize(subtract(point, sphere->centre));
        double diffuse = strength * (1 - sphere->reflectance) * light_at(point, normal);
        colour = add(colour, scale(sphere->colour, diffuse));
        strength *= sphere->reflectance;
        struct vector mirrored = scale(normal, 2 * dot(ray.direction, normal));
        ray = (struct ray){point, subtract(ray.direction, mirrored)};
    }
    return colour;
}

static void build_scene(void) {
    scene[0] = (struct sphere){{0, -1002, 10}, {0.8, 0.8, 0.7}, 1000, 0.1};
    for (int i = 1; i < SPHERES; i++) {
        struct sphere *sphere = &scene[i];
        sphere->radius = 0.2 + 0.6 * random_fraction();
        sphere->centre.x = 16 * random_fraction() - 8;
        sphere->centre.y = sphere->radius - 2;
        sphere->centre.z = 5 + 12 * random_fraction();
        sphere->colour.x = random_fraction();
        sphere->colour.y = random_fraction();
        sphere->colour.z = random_fraction();
        sphere->reflectance = 0.6 * random_fraction();
    }
}

static int gamma_encode(double intensity) {
    return (int)(255 * pow(fmin(intensity, 1), 1 / 2.2));
}

static void write_pixel(FILE *file, struct vector colour) {
    fprintf(file, "%d %d %d\n", gamma_encode(colour.x), gamma_encode(colour.y),
            gamma_encode(colour.z));
}

static void render(FILE *file) {
    fprintf(file, "P3 %d %d 255\n", WIDTH, HEIGHT);
    for (int row = 0; row < HEIGHT; row++) {
        for (int column = 0; column < WIDTH; column++) {
            struct vector direction = {column - WIDTH / 2.0, HEIGHT / 5.0 - row, HEIGHT};
            write_pixel(file, trace((struct ray){{0, 0, 0}, normalize(direction)}));
        }
    }
}

int main(int argc, char **argv) {
    const char *path = argc > 1 ? argv[1] : "raytrace.ppm";
    FILE *file = fopen(path, "w");
    if (!file) {
        perror(path);
        return 1;
    }
    build_scene();
    render(file);
    if (fclose(file) != 0) {
        perror(path);
        return 1;
    }
    printf("Wrote %s\n", path);
    return 0;
}
